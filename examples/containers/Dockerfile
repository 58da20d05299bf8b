# Build from the top of the source tree:
#   docker build -f examples/containers/Dockerfile -t soprof .
# The image holds /usr/local/lib/libsoprof.so, to copy into other containers, and the two tools.
ARG BASE=debian:12-slim

FROM $BASE AS build
COPY . /soprof
RUN cd /soprof && ./bootstrap build && make -C build install-strip DESTDIR=/staged

FROM $BASE
RUN apt-get update \
	&& apt-get install -y --no-install-recommends libdw1 libelf1 liblzma5 libzstd1 zlib1g \
	&& rm -rf /var/lib/apt/lists/*
COPY --from=build /staged/usr/local /usr/local
RUN ldconfig
CMD ["soprof-report", "--help"]
