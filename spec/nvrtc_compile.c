/* Compiles the CUDA C on standard input to a CUBIN, with no GPU or driver. Prints the log. */
#include <nvrtc.h>
#include <stdio.h>

static char source[1 << 20], messages[1 << 20];

int main(void) {
    const char *options[] = {"--fmad=false", "--gpu-architecture=sm_75", "--disable-warnings"};
    nvrtcProgram program;
    size_t size = fread(source, 1, sizeof source - 1, stdin);
    if (!size || nvrtcCreateProgram(&program, source, "printed.cu", 0, NULL, NULL))
        return 2;
    nvrtcResult result = nvrtcCompileProgram(program, sizeof options / sizeof *options, options);
    if (!nvrtcGetProgramLogSize(program, &size) && size <= sizeof messages)
        nvrtcGetProgramLog(program, messages);
    fputs(messages, stdout);
    return result || nvrtcGetCUBINSize(program, &size) || !size;
}
