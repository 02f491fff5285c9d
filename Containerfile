# The daemon and the command line, with their libraries and nothing else: see docs/kubernetes.md.
# BASE is any Debian or Ubuntu image.
ARG BASE=debian:13-slim

FROM $BASE AS build
WORKDIR /src
# A layer of their own, so that the packages are not fetched again for each edit.
COPY scripts/setup.bash scripts/
RUN bash -ec 'source scripts/setup.bash; install_build_packages'
COPY . .
ARG CFLAGS="-O2 -D_FORTIFY_SOURCE=2"
RUN bash -ec 'source scripts/setup.bash; configure_build image CFLAGS="$CFLAGS"; make_in image'
RUN scripts/image-root build/image /image

FROM scratch
COPY --from=build /image /
ENV PATH=/usr/sbin:/usr/bin STATE_DIRECTORY=/var/lib/inlinewatch
ENTRYPOINT ["inlinewatchd"]
