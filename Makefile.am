include $(srcdir)/sources.am

AM_CPPFLAGS = -include config.h -I$(srcdir) -DSYSCONFDIR='"$(sysconfdir)"' \
	-DPKGDATADIR='"$(pkgdatadir)"' -DPKGLIBEXECDIR='"$(pkglibexecdir)"'
# -Wa,-I lets common/embed.h find its files in a build outside the tree.
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra $(WERROR) $(CHECKING_FLAGS) -Wa,-I$(srcdir) \
	$(DEPENDENCIES_CFLAGS) $(CURL_CFLAGS) $(CMOCKA_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed -Wl,-z,relro -Wl,-z,now
ARFLAGS = cr

# The programs

noinst_LIBRARIES = libinlinewatch.a
libinlinewatch_a_SOURCES = $(library_files) $(daemon_files)
product_libraries = libinlinewatch.a $(DEPENDENCIES_LIBS) -lm

sbin_PROGRAMS = inlinewatchd
inlinewatchd_SOURCES = daemon/main.c
inlinewatchd_LDADD = $(product_libraries)

bin_PROGRAMS = inlinewatch
inlinewatch_SOURCES = $(cli_files)
inlinewatch_LDADD = $(product_libraries) $(CURL_LIBS)

# The compiler's dependency files do not list what the assembler includes.
$(embedding_objects): $(embedded_files)

# The helper of `inlinewatch analyze`. Without a .NET SDK the script exits with 77.

all-local: helper.stamp

helper.stamp: $(helper_files) scripts/build-helper
	$(AM_V_GEN)$(srcdir)/scripts/build-helper helper; \
	case $$? in 0) touch $@ ;; 77) ;; *) exit 1 ;; esac

install-data-local: helper.stamp
	if test -f helper.stamp; then \
		$(MKDIR_P) '$(DESTDIR)$(pkglibexecdir)' && \
		$(INSTALL_DATA) helper/* '$(DESTDIR)$(pkglibexecdir)'; \
	fi

uninstall-local:
	rm -rf '$(DESTDIR)$(pkglibexecdir)'

clean-local:
	rm -rf helper helper.stamp

# What is installed beside them

dist_man_MANS = $(manual_pages)
dist_doc_DATA = README.md $(documents)

unit_DATA = systemd/inlinewatch.service systemd/inlinewatch-ship.service
$(unit_DATA): %: %.in Makefile
	$(AM_V_GEN)$(MKDIR_P) systemd && $(SED) -e 's|@bindir[@]|$(bindir)|g' \
		-e 's|@sbindir[@]|$(sbindir)|g' -e 's|@sysconfdir[@]|$(sysconfdir)|g' $< >$@

dist_sysusers_DATA = systemd/sysusers/inlinewatch.conf
dist_pkgdata_DATA = systemd/inlinewatch.conf systemd/sampling.conf
nobase_dist_pkgdata_DATA = $(shipped_files)

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = completion/inlinewatch

# Tests. `make check` runs those that need no .NET; scripts/test runs them all.

check_LIBRARIES = libtestsupport.a libcommands.a
libtestsupport_a_SOURCES = $(test_support_files)
LDADD = libtestsupport.a $(product_libraries) $(CMOCKA_LIBS)

if HAVE_CMOCKA
check_PROGRAMS = $(unit_tests)
TESTS = $(unit_tests)
endif
EXTRA_PROGRAMS = $(test_tools) $(fuzz_targets)
$(fuzz_targets): AM_LDFLAGS += -fsanitize=fuzzer
# The product's library has nothing of cli/.
libcommands_a_SOURCES = $(cli_files)
command_libraries = libcommands.a $(LDADD) $(CURL_LIBS)
tests_unit_test_follow_LDADD = $(command_libraries)
tests_unit_test_try_LDADD = $(command_libraries)
tests_fuzz_fuzz_local_source_LDADD = $(command_libraries)
tests_fuzz_fuzz_lsp_LDADD = $(command_libraries)
tests_fuzz_fuzz_try_LDADD = $(command_libraries)

unit-tests: $(unit_tests)
test-tools: $(test_tools)
fuzzers: $(fuzz_targets)

bench: all
	$(MAKE) test-tools
	INLINEWATCH_TEST_BUILD='$(abs_builddir)' $(srcdir)/scripts/bench $(BENCH)

# The extension for VS Code. It needs Node.js and npm, so it is no part of `all`.
vsix:
	$(srcdir)/scripts/build-vsix . $(PACKAGE_VERSION)

.PHONY: unit-tests test-tools fuzzers bench vsix

CLEANFILES = $(unit_DATA) $(EXTRA_PROGRAMS) inlinewatch-$(PACKAGE_VERSION).vsix
EXTRA_DIST = $(embedded_files) $(helper_files) $(unit_DATA:=.in) CONTRIBUTING.md LICENSE \
	.ci .clang-format .clang-tidy .flake8 eslint.config.js package.json package-lock.json \
	pytest.ini tsconfig.json Containerfile .dockerignore

# Whole folders, less what a build inside the tree leaves in them.
dist-hook:
	tar -C $(srcdir) -c --exclude=__pycache__ --exclude=.deps --exclude=.dirstamp \
		--exclude='*.o' --exclude='*.log' --exclude='*.trs' --exclude=node_modules --anchored \
		$(addprefix --exclude=,$(unit_tests) $(EXTRA_PROGRAMS)) \
		--mode=u+w bench debian demo deploy editors scripts tests | tar -C $(distdir) -x
