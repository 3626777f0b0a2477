VERSION ?= $(shell git describe --always --dirty 2>/dev/null || echo dev)
GO_BUILD = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)'

GOLANGCI_VERSION = v2.15.0
GOLANGCI = .tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
NODE_MODULES = testdata/node_modules/.installed

# Names from the table in scripts/need.sh.
TEST_NEEDS = chromium fonts-dejavu-core bubblewrap gcc node xvfb xauth zenity xdotool procps python3-doc

.PHONY: build cross demo test lint clean

build:
	$(GO_BUILD) -o bin/cuad .

cross:
	for os in darwin linux; do for arch in arm64 amd64; do \
		GOOS=$$os GOARCH=$$arch $(GO_BUILD) -o bin/cuad-$$os-$$arch . || exit; \
	done; done

demo: build
	@scripts/demo.sh

test: $(NODE_MODULES)
	@scripts/need.sh $(TEST_NEEDS)
	CGO_ENABLED=1 go test -race -timeout 30m .

lint: $(GOLANGCI) $(NODE_MODULES)
	@scripts/need.sh node shellcheck
	@files=$$(gofmt -l *.go) || exit; [ -z "$$files" ] || { echo "run gofmt -w on:" $$files >&2; exit 1; }
	CGO_ENABLED=0 GOOS=linux go vet .
	CGO_ENABLED=0 GOOS=darwin go vet .
	CGO_ENABLED=0 GOOS=linux $(GOLANGCI) run .
	CGO_ENABLED=0 GOOS=darwin $(GOLANGCI) run .
	shellcheck .ci/run $(wildcard *.sh scripts/*.sh)
	testdata/node_modules/.bin/tsc -p testdata/tsconfig/session.json
	testdata/node_modules/.bin/tsc -p testdata/tsconfig/page.json
	testdata/node_modules/.bin/tsc -p testdata/tsconfig/node.json

clean:
	@[ ! -x .demo/cuad ] || .demo/cuad stop --all || true
	rm -rf bin .demo .tools testdata/node_modules

$(GOLANGCI):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

$(NODE_MODULES): testdata/package-lock.json
	@scripts/need.sh node npm
	cd testdata && npm ci --ignore-scripts --no-audit --no-fund
	@touch $@
