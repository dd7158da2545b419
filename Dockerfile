# By default allot is compiled here. With BINARY=prebuilt it is the static binary in the context, such as a release's archive.
ARG BINARY=source

FROM --platform=$BUILDPLATFORM golang:1.26 AS source
ARG TARGETARCH
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags=-s -o /allot ./cmd/allot

FROM scratch AS prebuilt
COPY allot /allot

FROM $BINARY AS binary

# Public authorities, for a directory that is reached over TLS.
FROM --platform=$BUILDPLATFORM alpine:3 AS authorities

FROM scratch
LABEL org.opencontainers.image.title=allot org.opencontainers.image.licenses=Apache-2.0
COPY --from=authorities /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY LICENSE /
COPY --from=binary /allot /allot
USER 65532:65532
ENTRYPOINT ["/allot"]
