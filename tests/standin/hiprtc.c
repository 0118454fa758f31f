/* The stand-in NVRTC as hiprtc, and as the library that lists hiprtc's architectures. */
#include <hip/hiprtc.h>
#include <nvrtc.h>
#include <string.h>

#include "kernel.h"

#define PROGRAM ((nvrtcProgram)prog)

enum { MAX_OPTIONS = 300 };

static const char *const architectures[] = {"amdgcn-amd-amdhsa--gfx906", "amdgcn-amd-amdhsa--gfx90a"};

int amd_comgr_get_isa_count(size_t *count) {
    *count = sizeof architectures / sizeof *architectures;
    return 0;
}

int amd_comgr_get_isa_name(size_t index, const char **name) {
    *name = architectures[index];
    return 0;
}

hiprtcResult hiprtcVersion(int *major, int *minor) {
    *major = 9;
    *minor = 0;
    return HIPRTC_SUCCESS;
}

const char *hiprtcGetErrorString(hiprtcResult result) {
    return result == HIPRTC_ERROR_INVALID_OPTION ? "the stand-in needs -ffp-contract=off"
                                                 : nvrtcGetErrorString((nvrtcResult)result);
}

hiprtcResult hiprtcCreateProgram(hiprtcProgram *prog, const char *src, const char *name, int numHeaders,
                                 const char **headers, const char **includeNames) {
    return (hiprtcResult)nvrtcCreateProgram((nvrtcProgram *)prog, src, name, numHeaders, headers,
                                            includeNames);
}

hiprtcResult hiprtcCompileProgram(hiprtcProgram prog, int numOptions, const char **options) {
    const char *translated[1 + MAX_OPTIONS] = {HIP_OPTION};
    for (int i = 0; i < numOptions && i < MAX_OPTIONS; i++)
        translated[1 + i] = strcmp(options[i], "-ffp-contract=off") == 0 ? "--fmad=false" : options[i];
    return numOptions > MAX_OPTIONS ? HIPRTC_ERROR_INVALID_INPUT
                                    : (hiprtcResult)nvrtcCompileProgram(PROGRAM, 1 + numOptions, translated);
}

hiprtcResult hiprtcDestroyProgram(hiprtcProgram *prog) {
    return (hiprtcResult)nvrtcDestroyProgram((nvrtcProgram *)prog);
}

hiprtcResult hiprtcGetCodeSize(hiprtcProgram prog, size_t *codeSizeRet) {
    return (hiprtcResult)nvrtcGetCUBINSize(PROGRAM, codeSizeRet);
}

hiprtcResult hiprtcGetCode(hiprtcProgram prog, char *code) {
    return (hiprtcResult)nvrtcGetCUBIN(PROGRAM, code);
}

hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram prog, size_t *logSizeRet) {
    return (hiprtcResult)nvrtcGetProgramLogSize(PROGRAM, logSizeRet);
}

hiprtcResult hiprtcGetProgramLog(hiprtcProgram prog, char *log) {
    return (hiprtcResult)nvrtcGetProgramLog(PROGRAM, log);
}
