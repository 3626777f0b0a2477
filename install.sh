#!/bin/sh
# Installs cuad in ~/.local/bin, then runs `cuad install` with this script's arguments.
# Everything happens in a function that the last line calls, so a download that was cut short does nothing.

fail() {
	echo "install.sh: $*" >&2
	exit 1
}

# fetch URL FILE
fetch() {
	if command -v curl >/dev/null; then
		curl --fail --silent --show-error --location --output "$2" "$1"
	else
		wget -q -O "$2" "$1"
	fi || fail "cannot download $1"
}

sha256() {
	if command -v sha256sum >/dev/null; then
		sha256sum <"$1"
	else
		shasum -a 256 <"$1"
	fi | cut -d' ' -f1
}

install_cuad() {
	set -eu
	stamped='' # `make dist RELEASE_URL=…` fills this in.
	url=${CUAD_RELEASE_URL:-$stamped}
	[ -n "$url" ] ||
		fail "this copy has no release address; set CUAD_RELEASE_URL to where the files of \`make dist\` are served"

	case $(uname -s) in
	Darwin) os=darwin ;;
	Linux) os=linux ;;
	*) fail "cuad runs on macOS and Linux, not on $(uname -s)" ;;
	esac
	case $(uname -m) in
	arm64 | aarch64) arch=arm64 ;;
	x86_64 | amd64) arch=amd64 ;;
	*) fail "cuad runs on arm64 and amd64, not on $(uname -m)" ;;
	esac
	# A shell under Rosetta calls an Apple chip x86_64.
	if [ $os = darwin ] && [ "$(sysctl -n hw.optional.arm64 2>/dev/null)" = 1 ]; then
		arch=arm64
	fi

	name=cuad-$os-$arch
	bin=$HOME/.local/bin
	mkdir -p "$bin"
	work=$(mktemp -d "$bin/.cuad.XXXXXX") # It is on the same disk, so that the move is atomic.
	trap 'rm -rf "$work"' EXIT
	trap 'exit 1' HUP INT TERM
	fetch "${url%/}/checksums.txt" "$work/checksums.txt"
	fetch "${url%/}/$name" "$work/cuad"
	grep -qxF "$(sha256 "$work/cuad")  $name" "$work/checksums.txt" ||
		fail "$name does not match its checksum, so nothing was installed; try again"
	chmod 755 "$work/cuad"
	mv -f "$work/cuad" "$bin/cuad"
	echo "installed $bin/cuad"

	case :$PATH: in
	*:"$bin":*) ;;
	*) echo "$bin is not on your PATH; add this to your shell's profile: export PATH=\"\$HOME/.local/bin:\$PATH\"" ;;
	esac
	"$bin/cuad" install "$@" </dev/null
}

# Without the braces, a download cut short within this line could run it with no arguments.
{ install_cuad "$@"; }
