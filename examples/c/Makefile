# make -f THIS_FILE API=vulkan, with tilec on PATH. It builds in the current folder.
API ?= vulkan
here := $(dir $(lastword $(MAKEFILE_LIST)))
CFLAGS ?= -std=c99 -Wall -Wextra -Werror

chips.cuda := sm_80 sm_90a
chips.hip := gfx90a gfx942 gfx1100
chips.vulkan := vulkan1.2
chips.opencl := opencl
libraries.cuda := -lcuda -pthread
libraries.hip := -lamdhip64
libraries.vulkan := -lvulkan
libraries.opencl := -lOpenCL
objects := $(chips.$(API):%=scale.%.bin)

scale-$(API): $(here)$(API).c $(API)/kernels.h $(wildcard $(here)*.h)
	$(CC) $(CPPFLAGS) $(CFLAGS) -I$(API) $< $(LDFLAGS) $(libraries.$(API)) -o $@

$(API)/kernels.h: $(objects)
	mkdir -p $(API)
	tilec-link $(objects:.bin=.json) -o $@

scale.%.bin: $(here)../scale.mlir
	tilec $< -t $* -DN=512 -o $@ --depfile $@.d

-include $(objects:=.d)
