# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, and builds.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
sdk_major=10
cache_folder=$HOME/.cache
# Root's tests also run programs as other users, who cannot enter root's home.
[[ $EUID -ne 0 ]] || cache_folder=/var/cache
sdk_folder=${XDG_CACHE_HOME:-$cache_folder}/inlinewatch/dotnet
sdk_advice="Install the .NET $sdk_major SDK from https://dot.net/download, and put dotnet on PATH."

# Kept equal to Build-Depends in debian/control.
build_packages=(gcc libc6-dev make autoconf automake pkg-config libsystemd-dev libsqlite3-dev
	libmicrohttpd-dev libjansson-dev libxxhash-dev nettle-dev zlib1g-dev libzstd-dev uthash-dev
	libcurl4-openssl-dev libseccomp-dev libunistring-dev)

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

as_root() {
	if [[ $EUID -eq 0 ]]; then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		say "this needs root, and there is no sudo: $*"
		return 1
	fi
}

# Shows a command's output only if it fails.
quietly() {
	local output status=0
	output=$("$@" 2>&1) || status=$?
	[[ $status -eq 0 ]] || printf '%s\n' "$output" >&2
	return "$status"
}

refresh_package_lists() {
	[[ -n ${package_lists_are_fresh:-} ]] || quietly as_root apt-get update || return
	package_lists_are_fresh=yes
}

# A library may be installed for several architectures, and only this machine's counts.
is_installed() {
	dpkg-query -W -f '${db:Status-Status} ${Architecture}\n' "$1" 2>/dev/null |
		grep -xE "installed (all|$(dpkg --print-architecture))" >/dev/null
}

is_packaged() {
	command -v apt-cache >/dev/null && refresh_package_lists &&
		LC_ALL=C apt-cache policy "$1" | grep 'Candidate: [0-9]' >/dev/null
}

install_packages() {
	local package missing=()
	if ! command -v dpkg-query >/dev/null; then
		say "this is not Debian or Ubuntu; make sure that you have: $*"
		return
	fi
	for package; do
		is_installed "$package" || missing+=("$package")
	done
	[[ ${#missing[@]} -gt 0 ]] || return 0
	say "installing ${missing[*]}"
	refresh_package_lists || return
	quietly as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get install -y --no-install-recommends "${missing[@]}"
}

# install_server SERVER [PACKAGE...], where this release has it. The tests start their own on
# loopback, so the package's service must not run.
install_server() {
	if is_installed "$1"; then
		install_packages "$@"
	elif is_packaged "$1"; then
		install_packages "$@"
		[[ ! -d /run/systemd/system ]] || quietly as_root systemctl disable --now "$1"
	else
		say "there is no package $1 for this system, so its tests will be skipped"
	fi
}

install_build_packages() {
	install_packages "${build_packages[@]}" curl ca-certificates
}

have_dotnet_sdk() {
	[[ $'\n'$(dotnet --list-sdks 2>/dev/null) == *$'\n'"$sdk_major".* ]]
}

# From conda-forge where there is micromamba, and else with Microsoft's script.
download_dotnet_sdk() {
	mkdir -p "$sdk_folder"
	if command -v micromamba >/dev/null; then
		quietly micromamba create -y -p "$sdk_folder/conda" -c conda-forge \
			"dotnet=$sdk_major" && ln -sf conda/lib/dotnet/dotnet "$sdk_folder/dotnet"
	else
		curl -fsSL --connect-timeout 20 -o "$sdk_folder/install.sh" \
			https://dot.net/v1/dotnet-install.sh &&
			quietly bash "$sdk_folder/install.sh" --channel "$sdk_major.0" \
				--install-dir "$sdk_folder"
	fi
}

# The SDK does not start without ICU, whose package has its version in its name.
install_icu() {
	local icu
	icu=$(apt-cache search --names-only '^libicu[0-9]+$' | cut -d ' ' -f 1 | sort -V | tail -n 1)
	install_packages "${icu:-libicu}"
}

# Ubuntu packages the SDK. Debian does not, so there it goes into the user's cache.
fetch_dotnet_sdk() {
	say "installing the .NET $sdk_major SDK"
	if is_packaged "dotnet-sdk-$sdk_major.0"; then
		install_packages "dotnet-sdk-$sdk_major.0"
	else
		download_dotnet_sdk && install_icu
	fi
}

# Fails, with advice, if it cannot be had.
install_dotnet_sdk() {
	export DOTNET_NOLOGO=1 DOTNET_CLI_TELEMETRY_OPTOUT=1
	have_dotnet_sdk && return
	[[ -x $sdk_folder/dotnet ]] || fetch_dotnet_sdk || true
	if [[ -x $sdk_folder/dotnet ]]; then
		DOTNET_ROOT=$(dirname "$(readlink -f "$sdk_folder/dotnet")")
		export DOTNET_ROOT PATH=$DOTNET_ROOT:$PATH
	fi
	have_dotnet_sdk && return
	say "cannot fetch .NET. $sdk_advice"
	return 1
}

# install_from_conda_forge PROGRAM PACKAGE..., for what Debian has no package of.
install_from_conda_forge() {
	local program=$1 folder=${sdk_folder%/*}/$1
	shift
	command -v "$program" >/dev/null && return
	if [[ -x $folder/bin/$program ]] || { command -v micromamba >/dev/null &&
		quietly micromamba create -y -p "$folder" -c conda-forge "$@"; }; then
		export PATH=$PATH:$folder/bin
	else
		say "cannot fetch $program with micromamba, so its tests will be skipped"
	fi
}

# configure_build NAME [OPTION...] prepares build/NAME, unless it has these options already.
configure_build() {
	local folder=$top/build/$1
	shift
	[[ -x $top/configure ]] || quietly autoreconf -i "$top"
	[[ -f $folder/Makefile && $(cat "$folder/options" 2>/dev/null) == "$*" ]] && return
	mkdir -p "$folder"
	(cd "$folder" && quietly ../../configure "$@")
	echo "$*" >"$folder/options"
}

# make_in NAME [TARGET...]
make_in() {
	local folder=$top/build/$1
	shift
	quietly make -C "$folder" -j "$(nproc)" "$@"
}

build_release() {
	say "building in build/release"
	configure_build release ${CI:+--enable-werror}
	make_in release all
}

install_node_packages_in() {
	command -v npm >/dev/null || install_packages nodejs npm
	[[ $top/$1/node_modules/.package-lock.json -nt $top/$1/package-lock.json ]] ||
		(cd "$top/$1" && quietly npm ci --ignore-scripts)
}

# The page's linters and browser tests. The page itself needs none of this.
install_node_packages() {
	install_node_packages_in .
}

# The sanitisers and libFuzzer, where they are not in clang's own package.
install_clang_runtime() {
	local version
	[[ -n $(find "$(clang -print-resource-dir)" -name 'libclang_rt.fuzzer*') ]] && return
	version=$(clang -dumpversion)
	install_packages "libclang-rt-${version%%.*}-dev"
}
