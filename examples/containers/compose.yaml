# Adds the recorder to the service `app` of your own compose.yaml:
#   mkdir -m 1777 soprof.out
#   docker compose -f compose.yaml -f /path/to/this/compose.yaml up
services:
  app:
    environment:
      LD_AUDIT: /soprof/libsoprof.so
      SOPROF_OUTPUT: /profiles
    volumes:
      - ${RECORDER:-/usr/local/lib/libsoprof.so}:/soprof/libsoprof.so:ro
      - ./soprof.out:/profiles
