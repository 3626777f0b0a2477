#!/bin/sh
# Usage: need.sh NAME...
# Installs those of the named things that are missing.
set -eu

# Any one proof will do: a program on PATH, or a file. Commas separate alternatives and packages.
# "-" under Homebrew means that a Mac does without it.
#
# name            Debian             Homebrew       proofs
table='
at-spi2-core      at-spi2-core       -              /usr/libexec/at-spi-bus-launcher
bubblewrap        bubblewrap         -              bwrap
chromium          chromium           google-chrome  chromium,chromium-browser,google-chrome,google-chrome-stable,microsoft-edge,microsoft-edge-stable,brave-browser,brave,Google Chrome.app,Chromium.app,Microsoft Edge.app,Brave Browser.app
curl              curl               curl           curl
dbus              dbus               -              dbus-run-session
featherpad        featherpad         -              featherpad
fonts-dejavu-core fonts-dejavu-core  -              /usr/share/fonts/truetype/dejavu/DejaVuSans.ttf
galculator        galculator         -              galculator
gcc               gcc,libc6-dev      -              gcc
git               git                git            git
gnome-text-editor gnome-text-editor  -              gnome-text-editor
jq                jq                 jq             jq
mousepad          mousepad           -              mousepad
node              nodejs             node           node
npm               npm                node           npm
openbox           openbox            -              openbox
procps            procps             -              ps
pyatspi           python3-pyatspi    -              /usr/lib/python3/dist-packages/pyatspi
python3-doc       python3-doc        -              /usr/share/doc/python3/html/index.html
setxkbmap         x11-xkb-utils      -              setxkbmap
shellcheck        shellcheck         shellcheck     shellcheck
sqlite3           sqlite3            sqlite         sqlite3
systemd           systemd            -              systemd-analyze
xauth             xauth              -              xauth
xclip             xclip              -              xclip
xdotool           xdotool            -              xdotool
xterm             xterm              -              xterm
xvfb              xvfb               -              Xvfb
zenity            zenity             -              zenity
'

die() {
	echo "need.sh: $*" >&2
	exit 1
}

has() {
	case $1 in
	/*) [ -e "$1" ] ;;
	*.app) [ -d "/Applications/$1" ] || [ -d "${HOME:-}/Applications/$1" ] ;;
	*) command -v "$1" >/dev/null ;;
	esac
}

# Prints the packages that would provide $1, or nothing if it is there.
missing() (
	while read -r name packages brew proofs; do
		[ "$name" = "$1" ] || continue
		[ "$os" != Darwin ] || packages=$brew
		[ "$packages" != - ] || exit 0
		IFS=,
		for proof in $proofs; do
			! has "$proof" || exit 0
		done
		for package in $packages; do
			printf ' %s' "$package"
		done
		exit 0
	done <<-END
		$table
	END
	die "$1 is not in the table"
)

os=$(uname -s)
wanted=
for name; do
	wanted=$wanted$(missing "$name")
done
[ -n "$wanted" ] || exit 0
# shellcheck disable=SC2086 # one word for each package
set -- $wanted

if [ "$os" = Darwin ]; then
	has brew || die "missing: $*. Install that by hand, or install Homebrew and try again."
	echo "Installing with Homebrew: $*" >&2
	exec brew install "$@"
fi

has apt-get || die "missing: $* (Debian's names). Install that with your package manager and try again."
sudo=
if [ "$(id -u)" != 0 ]; then
	has sudo || die "missing: $*. As root, run: apt-get install $*"
	sudo=sudo
fi
apt_get() {
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" >/dev/null
}
echo "Installing with ${sudo:+sudo }apt-get: $*" >&2
# One broken source fails the update, yet the packages may be in another.
apt_get update || true
apt_get install -y --no-install-recommends "$@" || die "could not install. As root, run: apt-get install $*"
