"""Ubuntu from 24.04 lets a program use user namespaces only if its AppArmor profile allows it."""

from pathlib import Path

from missrate.host import probe

RESTRICTION = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


def advice(program: Path) -> str:
    """How to let the program through. Empty where AppArmor is not what stops it."""
    if probe.setting(RESTRICTION) != "1":
        return ""
    profile = f'abi <abi/4.0>, profile bwrap "{program.resolve()}" flags=(unconfined) {{ userns, }}'
    return (
        "AppArmor keeps user namespaces from programs without a profile. An administrator can "
        "give bubblewrap one:\n\n"
        f"    echo '{profile}' | sudo tee /etc/apparmor.d/bwrap\n"
        "    sudo apparmor_parser -r /etc/apparmor.d/bwrap\n\n"
    )
