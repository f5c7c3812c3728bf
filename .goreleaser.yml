version: 2
project_name: slipway

before:
  hooks:
    - go run ./internal/tools/manual build {{ .Version }} {{ .CommitDate }}

builds:
  - env: [CGO_ENABLED=0]
    # .ci/run narrows these two lines to its own platform.
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/slipway/slipway/internal/cli.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - LICENSE
      - README*
      - docs/*.md
      - docs/*.json
      - {src: build/completions/*, dst: completions, strip_parent: true}
      - {src: build/man/*.1, dst: man, strip_parent: true}

nfpms:
  - formats: [deb, rpm]
    description: Deploy Amazon ECS services and Azure networks, and get a true verdict
    maintainer: The slipway authors
    license: MIT
    section: admin
    contents:
      - {src: LICENSE, dst: /usr/share/doc/slipway/copyright}
      - {src: build/man/*.1, dst: /usr/share/man/man1/}
      - {src: build/completions/slipway.bash, dst: /usr/share/bash-completion/completions/slipway}
      - {src: build/completions/slipway.fish, dst: /usr/share/fish/vendor_completions.d/slipway.fish}
      - {src: build/completions/_slipway, dst: /usr/share/zsh/vendor-completions/_slipway, packager: deb}
      - {src: build/completions/_slipway, dst: /usr/share/zsh/site-functions/_slipway, packager: rpm}

checksum:
  name_template: checksums.txt

changelog:
  sort: asc

# Named here, so that the configuration is also valid in a checkout without a remote.
release:
  github:
    owner: '{{ envOrDefault "GITHUB_REPOSITORY_OWNER" "local" }}'
    name: '{{ base (envOrDefault "GITHUB_REPOSITORY" "slipway") }}'
