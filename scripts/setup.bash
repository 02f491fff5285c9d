# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, and builds.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
sdk_major=10
sdk_folder=${XDG_CACHE_HOME:-$HOME/.cache}/inlinewatch/dotnet

# Kept equal to Build-Depends in debian/control.
build_packages=(gcc libc6-dev make autoconf automake pkg-config libsystemd-dev libsqlite3-dev
	libmicrohttpd-dev libjansson-dev libxxhash-dev nettle-dev zlib1g-dev uthash-dev
	libcurl4-openssl-dev libseccomp-dev)

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

as_root() {
	if [[ $EUID -eq 0 ]]; then
		"$@"
	else
		sudo "$@"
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
	[[ -n ${package_lists_are_fresh:-} ]] || quietly as_root apt-get update
	package_lists_are_fresh=yes
}

is_installed() {
	[[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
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
	refresh_package_lists
	quietly as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get install -y --no-install-recommends "${missing[@]}"
}

# The tests start their own servers on loopback, so the packages' services must not run.
install_server_packages() {
	local package
	for package; do
		is_installed "$package" && continue
		install_packages "$package"
		[[ ! -d /run/systemd/system ]] || quietly as_root systemctl disable --now "$package"
	done
}

install_build_packages() {
	install_packages "${build_packages[@]}" curl ca-certificates
}

have_dotnet_sdk() {
	[[ $'\n'$(dotnet --list-sdks 2>/dev/null) == *$'\n'"$sdk_major".* ]]
}

download_dotnet_sdk() {
	local icu
	icu=$(apt-cache search --names-only '^libicu[0-9]+$' | cut -d ' ' -f 1 | sort -V | tail -n 1)
	install_packages "$icu"
	mkdir -p "$sdk_folder"
	if command -v micromamba >/dev/null; then
		quietly micromamba create -y -p "$sdk_folder/conda" -c conda-forge \
			"dotnet=$sdk_major"
		ln -sf conda/lib/dotnet/dotnet "$sdk_folder/dotnet"
	else
		curl -fsSL https://dot.net/v1/dotnet-install.sh -o "$sdk_folder/install.sh"
		quietly bash "$sdk_folder/install.sh" --channel "$sdk_major.0" \
			--install-dir "$sdk_folder"
	fi
}

# Ubuntu packages the SDK. Debian does not, so there it goes into the user's cache.
install_dotnet_sdk() {
	export DOTNET_NOLOGO=1 DOTNET_CLI_TELEMETRY_OPTOUT=1
	have_dotnet_sdk && return
	if [[ ! -x $sdk_folder/dotnet ]]; then
		say "installing the .NET $sdk_major SDK"
		refresh_package_lists
		if apt-cache show "dotnet-sdk-$sdk_major.0" >/dev/null 2>&1; then
			install_packages "dotnet-sdk-$sdk_major.0"
			return
		fi
		download_dotnet_sdk
	fi
	DOTNET_ROOT=$(dirname "$(readlink -f "$sdk_folder/dotnet")")
	export DOTNET_ROOT PATH=$DOTNET_ROOT:$PATH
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

# The page's linters and browser tests. The page itself needs none of this.
install_node_packages() {
	command -v npm >/dev/null || install_packages nodejs npm
	[[ $top/node_modules/.package-lock.json -nt $top/package-lock.json ]] ||
		(cd "$top" && quietly npm ci --ignore-scripts)
}

# The sanitisers and libFuzzer, where they are not in clang's own package.
install_clang_runtime() {
	local version
	[[ -n $(find "$(clang -print-resource-dir)" -name 'libclang_rt.fuzzer*') ]] && return
	version=$(clang -dumpversion)
	install_packages "libclang-rt-${version%%.*}-dev"
}
