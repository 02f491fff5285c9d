AC_INIT([inlinewatch], [1.1.0])
AC_CONFIG_SRCDIR([store/schema.sql])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_SED

PKG_CHECK_MODULES([DEPENDENCIES], [libsystemd >= 249 sqlite3 >= 3.37 libmicrohttpd >= 0.9.75
	jansson nettle zlib libzstd libseccomp libxxhash >= 0.8])
PKG_CHECK_MODULES([CURL], [libcurl])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
AC_CHECK_HEADER([uthash.h], [], [AC_MSG_ERROR([uthash.h is missing (Debian: uthash-dev)])])
AC_SEARCH_LIBS([uc_tolower], [unistring], [],
	[AC_MSG_ERROR([libunistring is missing (Debian: libunistring-dev)])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_ARG_ENABLE([sanitizers],
	[AS_HELP_STRING([--enable-sanitizers], [build for ASan, UBSan and libFuzzer (needs clang)])])
AS_IF([test "$enable_sanitizers" = yes],
	[CHECKING_FLAGS="-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all"],
	[CHECKING_FLAGS="-fstack-protector-strong -fstack-clash-protection"])
AC_SUBST([CHECKING_FLAGS])

AC_ARG_WITH([unit-dir],
	[AS_HELP_STRING([--with-unit-dir=DIR], [for systemd units @<:@PREFIX/lib/systemd/system@:>@])],
	[], [with_unit_dir='${prefix}/lib/systemd/system'])
AC_SUBST([unitdir], [$with_unit_dir])
AC_SUBST([sysusersdir], ['${prefix}/lib/sysusers.d'])

AC_CONFIG_HEADERS([config.h])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
