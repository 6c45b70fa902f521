BUILD ?= build
CFLAGS ?= -O2 -g
LUA_CFLAGS ?= $(shell pkg-config --cflags lua5.4)

SOURCES := $(wildcard lua_gpu.c) $(sort $(shell find src -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
FLAGS := -std=gnu11 -D_GNU_SOURCE -Isrc $(LUA_CFLAGS) -Wall -Wextra -fPIC -fvisibility=hidden \
    -pthread -ffp-contract=off -fno-math-errno -fno-strict-aliasing

$(BUILD)/gpu.so: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -pthread -Wl,-z,nodelete -o $@ $^ -ldl -lm

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(OBJECTS:.o=.d)
