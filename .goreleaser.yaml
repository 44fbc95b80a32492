# `goreleaser release --clean` builds a tagged release; with --snapshot it builds the working tree into dist/.
version: 2
project_name: tfhost

builds:
  - main: ./cmd/tfhost
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    ignore:
      - {goos: windows, goarch: arm64}
    flags: [-trimpath]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, "*.md", docs/*.md]

checksum:
  name_template: "{{ .ProjectName }}_{{ .Version }}_SHA256SUMS"

# The release notes are in CHANGELOG.md.
changelog:
  disable: true
