VERSION ?= $(shell git describe --always --dirty 2>/dev/null || echo dev)
COMMITTED ?= $(shell TZ=UTC git log -1 --date=format-local:%Y-%m-%dT%H:%M:%SZ --format=%cd 2>/dev/null)
GO_BUILD = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION) -X main.committed=$(COMMITTED)'

GOLANGCI_VERSION = v2.15.0
GOLANGCI = .tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
NODE_MODULES = testdata/node_modules/.installed
PEER = .tools/agent-browser/node_modules/agent-browser/package.json
NEW_NODE = .tools/node24/bin/node
HOSTS = testdata/hosts/node_modules/.installed
GITEA_VERSION = 1.25.5
JUPYTERLAB_VERSION = 4.6.4
TRIAL_APPS = .tools/gitea-$(GITEA_VERSION)-jupyterlab-$(JUPYTERLAB_VERSION)
TRIAL_LIBRARIES = testdata/trial/node_modules/.installed
TRIAL_BUNDLES = testdata/trial/node_modules/.bundles

# Names from the table in scripts/need.sh.
TEST_NEEDS = chromium fonts-dejavu-core bubblewrap gcc node xvfb xauth zenity xdotool procps python3-doc \
	git curl systemd dbus at-spi2-core openbox mousepad galculator featherpad gnome-text-editor setxkbmap xclip xterm

.PHONY: bench build dist demo test test-short trial soak lint clean

build:
	$(GO_BUILD) -o bin/cuad .

# The release files. install.sh downloads from RELEASE_URL, where they are to be served.
DIST ?= dist
TARGETS ?= darwin-arm64 darwin-amd64 linux-arm64 linux-amd64
dist:
	mkdir -p '$(DIST)'
	for target in $(TARGETS); do \
		GOOS=$${target%-*} GOARCH=$${target#*-} $(GO_BUILD) -o '$(DIST)'/cuad-$$target . || exit; \
	done
	cd '$(DIST)' && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) $(addprefix cuad-,$(TARGETS)) >checksums.txt
	sed "s|stamped=''|stamped='$(subst &,\&,$(RELEASE_URL))'|" install.sh >'$(DIST)/install.sh'

demo: build
	@scripts/demo.sh

test: $(NODE_MODULES) $(HOSTS)
	@scripts/need.sh $(TEST_NEEDS)
	CGO_ENABLED=1 go test -race -timeout 30m .

# The tests that need no browser, no desktop and no Node.
test-short:
	@scripts/need.sh bubblewrap procps systemd
	go test -short .

# Tasks in real web apps. TASK is a pattern for their names.
COUNT ?= 1
trial: $(TRIAL_APPS)/.installed $(TRIAL_BUNDLES)/.built
	@scripts/need.sh chromium fonts-dejavu-core procps git curl jq sqlite3
	go test -tags trial -count=$(COUNT) -timeout 60m -run 'TestTrial/($(TASK))' . -trial.apps=$(TRIAL_APPS)

bench: build $(PEER)
	@scripts/need.sh chromium fonts-dejavu-core procps python3-doc xvfb dbus at-spi2-core openbox mousepad pyatspi
	go test -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x -timeout 30m .

# The long runs, without the race detector because they are held to their times.
SEED ?= 1
soak:
	@scripts/need.sh chromium procps
	go test -count=1 -v -timeout 60m -run 'TestChaos|TestGrowth|TestTabOutlives|TestControlAnswers' . -soak -chaos.seed=$(SEED)

lint: $(GOLANGCI) $(NODE_MODULES)
	@scripts/need.sh node shellcheck
	@files=$$(gofmt -l *.go) || exit; [ -z "$$files" ] || { echo "run gofmt -w on:" $$files >&2; exit 1; }
	CGO_ENABLED=0 GOOS=linux go vet -tags trial .
	CGO_ENABLED=0 GOOS=darwin go vet -tags trial .
	CGO_ENABLED=0 GOOS=linux $(GOLANGCI) run .
	CGO_ENABLED=0 GOOS=darwin $(GOLANGCI) run .
	shellcheck .ci/run $(wildcard *.sh scripts/*.sh testdata/*.sh)
	testdata/node_modules/.bin/prettier --check 'embed/**/*.{js,mjs,ts}' 'testdata/**/*.mjs' 'testdata/browser/*.js' \
		'testdata/trial/libraries/*.js' '!testdata/release-*/**'
	@# Prettier leaves long comments and strings as they are.
	@long=$$(find embed testdata \( -name node_modules -o -name 'release-*' \) -prune -o \
		\( -name '*.mjs' -o -path 'embed/*.[jt]s' \) -print | \
		LC_ALL=C.UTF-8 xargs grep -nE '^.{121}' | cut -d: -f1,2); \
		[ -z "$$long" ] || { echo "over 120 columns:" $$long >&2; exit 1; }
	testdata/node_modules/.bin/tsc -p testdata/tsconfig/session.json
	testdata/node_modules/.bin/tsc -p testdata/tsconfig/modules.json
	testdata/node_modules/.bin/tsc -p testdata/tsconfig/page.json
	testdata/node_modules/.bin/tsc -p testdata/tsconfig/main-world.json
	testdata/node_modules/.bin/tsc -p testdata/tsconfig/node.json

clean:
	@[ ! -x .demo/cuad ] || .demo/cuad stop --all || true
	rm -rf bin dist .demo .tools testdata/node_modules testdata/hosts/node_modules testdata/trial/node_modules

$(GOLANGCI):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

$(NODE_MODULES) $(TRIAL_LIBRARIES): %/node_modules/.installed: %/package-lock.json
	@scripts/need.sh node npm
	cd $* && npm ci --ignore-scripts --no-audit --no-fund
	@touch $@

# DSH needs a later Node than Debian's.
$(NEW_NODE):
	@if node -e 'process.exit(+(parseInt(process.versions.node) < 24))' 2>/dev/null; then \
		mkdir -p $(@D) && ln -sf "$$(command -v node)" $@; \
	elif command -v micromamba >/dev/null; then \
		micromamba create --yes --quiet --prefix "$(CURDIR)/.tools/node24" --channel conda-forge nodejs=24; \
	else \
		echo "the host tests need Node 24 or later on PATH, or micromamba to install it" >&2; exit 1; \
	fi

$(HOSTS): testdata/hosts/pnpm-lock.yaml | $(NEW_NODE)
	cd testdata/hosts && PATH="$(CURDIR)/$(dir $(NEW_NODE)):$$PATH" CI=true \
		npx --yes pnpm@10.34.11 install --frozen-lockfile --ignore-scripts --config.node-linker=hoisted --reporter=silent
	@touch $@

$(TRIAL_APPS)/.installed:
	@command -v micromamba >/dev/null || \
		{ echo "the trial needs micromamba on PATH, to install Gitea and JupyterLab from conda-forge" >&2; exit 1; }
	rm -rf $(@D)
	micromamba create --yes --quiet --prefix "$(CURDIR)/$(@D)" --override-channels --channel conda-forge \
		gitea=$(GITEA_VERSION) jupyterlab=$(JUPYTERLAB_VERSION)
	@touch $@

$(TRIAL_BUNDLES)/.built: $(TRIAL_LIBRARIES) $(wildcard testdata/trial/libraries/*)
	testdata/trial/node_modules/.bin/esbuild testdata/trial/libraries/*.mjs --outdir=$(@D) --log-level=warning \
		--bundle --minify --format=esm --loader:.ttf=dataurl
	@touch $@

$(PEER):
	@scripts/need.sh node npm
	npm install --prefix .tools/agent-browser --ignore-scripts --no-audit --no-fund --loglevel=error agent-browser@0.41.2
