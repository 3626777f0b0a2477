version: "2"

run:
  tests: true
  build-tags:
    - trial

linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - lll
    - misspell
    - modernize
    - nilerr
    - unconvert
    - unparam
  settings:
    lll:
      line-length: 120
      tab-width: 4
  exclusions:
    presets:
      - std-error-handling

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
