# The system on which the documented counts were taken. See docs/container.md.
FROM --platform=linux/amd64 debian:12

RUN apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-remove -qq --no-install-recommends \
    bubblewrap ca-certificates g++ gcc git libc6-dev make nasm python3-venv sudo valgrind

# `make test` installs what else it needs with sudo.
RUN useradd --create-home --shell /bin/bash student \
 && echo 'student ALL=(root) NOPASSWD: ALL' >/etc/sudoers.d/student
ENV LANG=C.UTF-8
USER student
