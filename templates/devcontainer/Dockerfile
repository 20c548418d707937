# The system that the course grades on. README.md says how to use it.
FROM --platform=linux/amd64 @IMAGE@

RUN apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-remove -qq --no-install-recommends \
    ca-certificates git libc6-dev python3-venv @PACKAGES@

# Where the course's compiler is not this system's usual one, but can be had, it takes its place.
RUN for wanted in @COMPILERS@; do \
      name="${wanted%-*}"; \
      if [ "$name-$($name -dumpversion | cut -d. -f1)" != "$wanted" ] \
      && apt-get install -y --no-remove -qq --no-install-recommends "$(echo "$wanted" | sed s/clang++/clang/)"; \
      then ln -s "/usr/bin/$wanted" "/usr/local/bin/$name"; fi; \
    done

COPY missrate.zip check.py grader.json /opt/missrate/
RUN python3 -m venv /opt/missrate/venv \
 && python3 -m zipfile -e /opt/missrate/missrate.zip /opt/missrate/venv/lib/python3*/site-packages \
 && /opt/missrate/venv/bin/pip install -q --no-cache-dir \
    -r /opt/missrate/venv/lib/python3*/site-packages/requirements.txt \
 && /opt/missrate/venv/bin/python -m compileall -q /opt/missrate/venv/lib/python3*/site-packages/missrate

# Containers forbid the user namespaces that the sandbox needs. The counts are the same without it.
RUN printf '%s\n' '#!/bin/sh' \
    'if [ "$1" = grade ]; then shift; set -- grade --no-sandbox "$@"; fi' \
    'exec /opt/missrate/venv/bin/python -I -m missrate "$@"' >/usr/local/bin/profile \
 && chmod 755 /usr/local/bin/profile

# Ubuntu's own user would take the id that the owner of the files needs.
RUN if id ubuntu >/dev/null 2>&1; then userdel ubuntu; fi \
 && useradd --create-home --shell /bin/bash student
ENV LANG=C.UTF-8
USER student
WORKDIR /work
