# make          builds $(BUILD)/gpu.so, the whole module, and libluagpu.a and lua_gpu.h for hosts
# make setup    installs the system packages that are missing (Debian and Ubuntu)
# make demo     runs four kernels beside plain Lua
# make repl     starts the stock interpreter with gpu loaded
# make game     builds and runs the example of a host; ARGS goes to it
# make test     runs the specs on every core; or, given ARGS, one Busted with those arguments,
#               as in ARGS="spec/arrays_spec.lua --exclude-tags=native,opencl,cuda"
#               SANITIZER=address adds AddressSanitizer and UBSan, and SANITIZER=thread the other
# make fuzz     runs libFuzzer, with clang, on TARGET=c_source, bytecode or npy; ARGS goes to it
# make bench    runs the benchmarks; ARGS goes to bench/run.lua, as in ARGS=--help
# make gpu-report  on an NVIDIA GPU, runs the specs and then bench-gpu and bench-gpu-code; ARGS
#               goes to those two, and SPECS to Busted
# make lint, make format, make install, make uninstall, make rock, make clean

ifeq ($(MAKECMDGOALS),fuzz)
BUILD ?= build/fuzz
CC := clang
CPPFLAGS += -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
SANITIZER_FLAGS := -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
else ifeq ($(SANITIZER),address)
SANITIZER_FLAGS := -fsanitize=address,undefined -fno-sanitize-recover=all
else ifeq ($(SANITIZER),thread)
SANITIZER_FLAGS := -fsanitize=thread -Wno-tsan
# It cannot see how the threads of OpenBLAS wait for each other.
export OPENBLAS_NUM_THREADS := 1
endif

ifdef SANITIZER_FLAGS
BUILD ?= build/$(SANITIZER)
override CFLAGS := -O1 -g1 -fno-omit-frame-pointer $(SANITIZER_FLAGS)
export SANITIZER_FLAGS
export LSAN_OPTIONS := suppressions=$(CURDIR)/spec/leaks.supp:print_suppressions=0
# gcc 12's library misreads the thread-local storage of loaded libraries, and crashes at exit.
export ASAN_OPTIONS := intercept_tls_get_addr=0:allocator_may_return_null=1:quarantine_size_mb=64
export UBSAN_OPTIONS := print_stacktrace=1
export TSAN_OPTIONS := die_after_fork=0:halt_on_error=1:atexit_sleep_ms=0
else
VECTORISE := -O3
endif

BUILD ?= build
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib/lua/5.4
CFLAGS ?= -O2 -g
LUA ?= lua5.4
OBJCOPY ?= objcopy
LUA_LIBS ?= $(shell pkg-config --libs lua5.4)
LUA_CFLAGS ?= $(shell pkg-config --cflags lua5.4)

PACKAGES := gcc g++ libc6-dev pkg-config lua5.4 liblua5.4-dev luarocks lua-busted libsleef-dev \
    libxxhash-dev libdlpack-dev opencl-c-headers ocl-icd-libopencl1 pocl-opencl-icd locales \
    python3-numpy libopenblas0 libstb-dev openmpi-bin

ROCK := lua-gpu-scm-1
SOURCES := $(wildcard lua_gpu.c) $(sort $(shell find src -name '*.c'))
OTHER_C = $(sort $(shell find spec examples bench -name '*.[ch]'))
HEADERS := $(sort $(shell find src -name '*.h'))
LUA_FILES = $(sort $(shell find $(wildcard lua spec examples bench .ci) -name '*.lua'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

# A contracted multiply-add would give the CPU other bits than the other devices.
REQUIRED_FLAGS = -std=gnu11 -D_GNU_SOURCE -Isrc $(LUA_CFLAGS) $(CPPFLAGS) -Wall -Wextra -fPIC \
    -fvisibility=hidden -pthread -ffp-contract=off -fno-math-errno -fno-strict-aliasing \
    -fopenmp-simd
HOST_FLAGS = $(CFLAGS) $(LDFLAGS) $(CPPFLAGS) -Wall -Wextra -I$(BUILD) $(LUA_CFLAGS)
SYSTEM_LIBS := -pthread -ldl -lm
SDL ?= $(shell pkg-config --silence-errors --cflags --libs sdl2)
RUN_LUA = $(if $(SANITIZER),$(abspath $(BUILD))/lua,$(LUA))
WITH_MODULE = LUA=$(RUN_LUA) LUA_GPU_BUILD=$(abspath $(BUILD)) LUA_GPU_CACHE=$(abspath $(BUILD))/cache \
    LUA_CPATH_5_4="$(abspath $(BUILD))/?.so;$${LUA_CPATH_5_4:-$${LUA_CPATH:-;}}"

# In `make -j setup test` nothing may start before the packages are there.
AFTER_SETUP := $(filter setup,$(MAKECMDGOALS))

.PHONY: all setup demo repl game test fuzz bench bench-embedding bench-races install install-module clean format lint lint-c lint-lua
.PHONY: rock uninstall gpu-report bench-gpu bench-gpu-code bench-sweeps bench-arrays
.DELETE_ON_ERROR:

all: $(BUILD)/gpu.so $(BUILD)/libluagpu.a $(BUILD)/lua_gpu.h

# Worker threads may outlive lua_close, so the module is never unloaded.
$(BUILD)/gpu.so: $(OBJECTS)
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,nodelete -o $@ $^ $(SYSTEM_LIBS)

# One object, in which only the names of lua_gpu.h are global, so that none can clash with a host's.
$(BUILD)/libluagpu.a: $(OBJECTS)
	@$(LD) -r -o $(BUILD)/luagpu.o $^
	@$(OBJCOPY) --localize-hidden $(BUILD)/luagpu.o
	$(AR) rcs $@ $(BUILD)/luagpu.o

$(BUILD)/lua_gpu.h: src/lua_gpu.h
	@mkdir -p $(@D)
	cp $< $@

$(BUILD)/game: $(wildcard examples/game/*.[ch]) $(BUILD)/libluagpu.a $(BUILD)/lua_gpu.h
	$(CC) $(HOST_FLAGS) -o $@ $(filter %.c %.a,$^) \
	    $(if $(SDL),-DWITH_SDL $(SDL)) $(LUA_LIBS) $(SYSTEM_LIBS)

$(BUILD)/%.o: %.c | $(AFTER_SETUP)
	@mkdir -p $(@D)
	@echo "$(CC) $<"
	@$(CC) $(REQUIRED_FLAGS) $(CFLAGS) $(FILE_FLAGS) $(TARGET_FLAGS) -MMD -MP -c -o $@ $< \
	    2>$(@:.o=.warnings); status=$$?; cat $(@:.o=.warnings) >&2; exit $$status

# These files' loops rely on the vectoriser. Clang would warn of each that it leaves.
$(BUILD)/src/backend/cpu/interpreter/isa_%.o $(BUILD)/src/runtime/fuse/loops/isa_%.o: \
    FILE_FLAGS := $(VECTORISE) -fno-trapping-math -Wno-pass-failed

# A short call feels each PLT stub, and the `rep stos` with which gcc would clear a struct.
QUICK_CALLS := -fno-plt $(shell $(CC) -Werror -mstringop-strategy=libcall -E -x c /dev/null \
    >/dev/null 2>&1 && echo -mstringop-strategy=libcall)
$(BUILD)/src/bind/%.o $(BUILD)/src/runtime/%.o: FILE_FLAGS := $(QUICK_CALLS)
$(BUILD)/src/backend/cpu/parallel.o: FILE_FLAGS := $(QUICK_CALLS)

# Clang ignores a function's target when it chooses how to pass a vector, as to SLEEF.
ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine 2>/dev/null || echo $$(uname -m)-)),)
%/isa_avx2.o: TARGET_FLAGS := -mavx2
%/isa_avx512.o: TARGET_FLAGS := -mavx512f
endif

# No fuzzer sorts, and instrumenting the sorting networks takes clang minutes.
build/fuzz/src/backend/cpu/sort/%.o: FILE_FLAGS := -fno-sanitize=all -O0

# The compiler's dependency files do not list what the assembler embeds.
$(patsubst %.c,$(BUILD)/%.o,$(shell grep -lE 'incbin|EMBED_FILE' $(SOURCES))): $(wildcard lua/gpu/*.lua) \
    $(wildcard src/backend/cpu/native/prelude*.h src/front/c/library/*.cuh)

-include $(OBJECTS:.o=.d)

setup:
	@if ! command -v apt-get >/dev/null; then \
	    echo "make setup installs packages only on Debian and Ubuntu. Here, please install:"; \
	    echo "  to build: gcc or clang, pkg-config, and the headers of Lua 5.4, xxHash, DLPack, stb and OpenCL"; \
	    echo "  for fast math on the CPU: SLEEF"; \
	    echo "  to test: Busted for Lua 5.4, an OpenCL ICD loader and PoCL"; \
	    echo "If Lua has other names, pass them: make LUA=lua LUA_CFLAGS=-I/usr/include"; \
	    exit 0; \
	fi; \
	missing=; \
	for package in $(PACKAGES); do \
	    dpkg-query -W -f '$${Status}\n' $$package 2>/dev/null | grep -q 'ok installed' || \
	        missing="$$missing $$package"; \
	done; \
	[ -n "$$missing" ] || exit 0; \
	[ "$$(id -u)" = 0 ] || sudo=sudo; \
	echo "Installing:$$missing"; \
	$$sudo apt-get update -qq; \
	$$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $$missing

demo: all
	@$(WITH_MODULE) $(LUA) examples/demo.lua

repl: all
	@$(WITH_MODULE) $(LUA) -i lua/repl.lua

game: $(BUILD)/game
	@$(BUILD)/game examples/game/swarm.lua $(ARGS)

$(BUILD)/embedder.so: spec/embedder.c $(BUILD)/gpu.so $(BUILD)/lua_gpu.h
	$(CC) $(HOST_FLAGS) -shared -fPIC -o $@ $< $(abspath $(BUILD))/gpu.so -pthread

$(BUILD)/failing: spec/failing.c $(BUILD)/libluagpu.a $(BUILD)/lua_gpu.h
	$(CC) $(HOST_FLAGS) -o $@ $(filter %.c %.a,$^) $(LUA_LIBS) $(SYSTEM_LIBS) \
	    $$(sed -n 's/.*__wrap_\([a-z_]*\)(.*/-Wl,--wrap=\1/p' $<)

# It reads more arguments than a call has, which a sanitizer would object to.
$(BUILD)/opencl_mock/libOpenCL.so.1: spec/opencl_mock.c src/backend/opencl/api.h | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) -fno-sanitize=all -Isrc -shared -fPIC -o $@ $< -ldl

test: all $(addprefix $(BUILD)/,game embedder.so failing $(if $(SANITIZER),lua)) \
    $(BUILD)/opencl_mock/libOpenCL.so.1 $(BUILD)/locale/de_DE.UTF-8
	@$(WITH_MODULE) LOCPATH=$(abspath $(BUILD))/locale LUA_GPU_CC_TIMEOUT=300 \
	    $(if $(ARGS),busted --lua=$(RUN_LUA) $(ARGS),spec/run_all $(BUILD)/spec)

# A sanitizer's library has to be loaded first. LD_PRELOAD would reach compilers and shells too.
$(BUILD)/lua:
	@mkdir -p $(@D)
	patchelf --output $@ $$(command -v $(LUA)) --add-needed \
	    $$(realpath $$($(CC) -print-file-name=lib$(if $(filter thread,$(SANITIZER)),t,a)san.so))

$(BUILD)/fuzzer: spec/fuzz/harness.c $(OBJECTS) $(BUILD)/lua_gpu.h
	@$(CC) $(HOST_FLAGS) -fsanitize=fuzzer -o $@ $(filter %.c %.o,$^) $(LUA_LIBS) $(SYSTEM_LIBS)

TARGET ?= c_source
fuzz: $(BUILD)/fuzzer
	@mkdir -p $(BUILD)/$(TARGET)
	@$(LUA) spec/fuzz/seeds.lua $(TARGET) $(BUILD)/$(TARGET) spec/*.lua bench/kernels/*
	TMPDIR=$${TMPDIR:-$(BUILD)} LUA_GPU_FUZZ=spec/fuzz/$(TARGET).lua $< $(BUILD)/$(TARGET) \
	    -max_len=2048 -detect_leaks=0 -close_fd_mask=1 -timeout=60 -artifact_prefix=$(BUILD)/ $(ARGS)

# A locale with a decimal comma. The specs that need it are skipped if it cannot be built.
$(BUILD)/locale/de_DE.UTF-8: | $(AFTER_SETUP)
	@mkdir -p $(@D)
	-localedef -i de_DE -f UTF-8 $(abspath $@) || rm -rf $@

bench: all $(if $(ARGS),,bench-embedding bench-races bench-sweeps)
	@$(WITH_MODULE) $(LUA) bench/run.lua $(ARGS)

gpu-report: all
	+@$(WITH_MODULE) bench/gpu/report $(BUILD)/gpu-report.md "$(ARGS)" "$(SPECS)"

bench-gpu: all
	@$(WITH_MODULE) $(LUA) bench/gpu/run.lua $(ARGS)

bench-gpu-code: all
	@$(WITH_MODULE) PATH="$$PATH:$${CUDA_HOME:-/usr/local/cuda}/bin" $(LUA) bench/gpu/code.lua $(ARGS)

bench-arrays: all
	@$(WITH_MODULE) $(LUA) bench/run.lua arrays core
	@$(WITH_MODULE) $(LUA) bench/run.lua arrays every --dtypes=all --show=summary --seconds=0.002 \
	    --sizes=10,1000,1000003/3,50000017/24
	@$(WITH_MODULE) $(LUA) bench/run.lua arrays tables --sizes=10,1000,1000000 --seconds=0.5

bench-sweeps: all
	@$(WITH_MODULE) $(LUA) bench/sweeps.lua $(ARGS)

bench-races: all
	@$(WITH_MODULE) $(LUA) bench/races.lua

bench-embedding: $(BUILD)/game $(BUILD)/embedder.so
	@$(WITH_MODULE) $(LUA) bench/embedding.lua

install: all install-module
	install -D -m 644 $(BUILD)/lua_gpu.h "$(DESTDIR)$(PREFIX)/include/lua_gpu.h"
	install -D -m 644 $(BUILD)/libluagpu.a "$(DESTDIR)$(PREFIX)/lib/libluagpu.a"
	printf '%s\n' 'prefix=$(PREFIX)' 'Name: lua-gpu' \
	    'Description: Device arrays and kernels for Lua' \
	    "Version: $$(sed -n 's/.*LUAGPU_VERSION "\(.*\)"/\1/p' src/lua_gpu.h)" \
	    'Cflags: -I$${prefix}/include $(strip $(LUA_CFLAGS))' \
	    'Libs: -L$${prefix}/lib -lluagpu $(strip $(LUA_LIBS)) $(SYSTEM_LIBS)' >$(BUILD)/lua-gpu.pc
	install -D -m 644 $(BUILD)/lua-gpu.pc "$(DESTDIR)$(PREFIX)/lib/pkgconfig/lua-gpu.pc"

# The rockspec, told where this repository is, and a source rock of its last commit.
rock:
	@mkdir -p $(BUILD)
	sed 's|git+file://\.|git+file://$(CURDIR)|' rockspec/$(ROCK).rockspec >$(BUILD)/$(ROCK).rockspec
	cd $(BUILD) && rm -f $(ROCK).src.rock && luarocks --lua-version 5.4 pack $(ROCK).rockspec

uninstall:
	rm -f "$(DESTDIR)$(LIBDIR)/gpu.so" $(foreach file,include/lua_gpu.h lib/libluagpu.a \
	    lib/pkgconfig/lua-gpu.pc,"$(DESTDIR)$(PREFIX)/$(file)")

install-module: $(BUILD)/gpu.so
	install -D -m 755 $(BUILD)/gpu.so "$(DESTDIR)$(LIBDIR)/gpu.so"

clean:
	rm -rf $(BUILD)

format:
	@clang-format -i $(SOURCES) $(HEADERS) $(OTHER_C)
	@lua-language-server .ci/format.lua $(LUA_FILES)

lint: lint-c lint-lua

lint-c: $(SOURCES:%.c=$(BUILD)/lint/%.passed) | $(AFTER_SETUP)
	@clang-format --dry-run -Werror $(SOURCES) $(HEADERS) $(OTHER_C)
	@$(CC) $(REQUIRED_FLAGS) -Werror -fsyntax-only $(filter %.c,$(OTHER_C))

# The object stands for the source and its headers. Building it gave the compiler's warnings, and
# clang-tidy adds clang's.
$(BUILD)/lint/%.passed: $(BUILD)/%.o .clang-tidy
	@mkdir -p $(@D)
	@echo "lint $*.c"
	@! grep -s . $(<:.o=.warnings)
	@clang-tidy --quiet $*.c -- $(REQUIRED_FLAGS) -fno-caret-diagnostics
	@touch $@

lint-lua: | $(AFTER_SETUP)
	@lua-language-server .ci/format.lua --check $(LUA_FILES)
	@luacheck --quiet $(LUA_FILES) rockspec/*.rockspec .busted .luacheckrc
	lua-language-server --check=. --checklevel=Warning \
	    --logpath=$(abspath $(BUILD))/lint/log --metapath=$(abspath $(BUILD))/lint/meta
