# goreleaser release --snapshot --clean builds everything into dist/, and publishes nothing. --skip=docker needs no engine.
# A real release pushes the image only if IMAGE names a repository.
version: 2
project_name: allot

env:
  - REPOSITORY={{ envOrDefault "IMAGE" "localhost/allot" }}

builds:
  - main: ./cmd/allot
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath, -buildvcs=true]
    ldflags: ["-s -X github.com/allot-scheduler/allot/internal/version.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - wrap_in_directory: true
    files: [LICENSE, README.md, Dockerfile, docs, examples, deploy]

dockers:
  - use: buildx
    goarch: amd64
    image_templates: ["{{ .Env.REPOSITORY }}:v{{ .Version }}-amd64"]
    build_flag_templates: [--platform=linux/amd64, --build-arg=BINARY=prebuilt]
    extra_files: [LICENSE]
    skip_push: &unnamed '{{ not (isEnvSet "IMAGE") }}'
  - use: buildx
    goarch: arm64
    image_templates: ["{{ .Env.REPOSITORY }}:v{{ .Version }}-arm64"]
    build_flag_templates: [--platform=linux/arm64, --build-arg=BINARY=prebuilt]
    extra_files: [LICENSE]
    skip_push: *unnamed

docker_manifests:
  - name_template: "{{ .Env.REPOSITORY }}:v{{ .Version }}"
    image_templates: ["{{ .Env.REPOSITORY }}:v{{ .Version }}-amd64", "{{ .Env.REPOSITORY }}:v{{ .Version }}-arm64"]
    skip_push: *unnamed

release:
  draft: true
  github: {owner: allot-scheduler, name: allot}
