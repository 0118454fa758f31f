/* Loading kernels and launching them. */
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "standin.h"

enum { MAX_ARGUMENT_BYTES = 4096, MAX_SHARED_BYTES = 48 << 10, MAX_SHARED_VARIABLES = 128 };

/* A module has one function, and is that function's handle too. A real cubin has no library. */
struct CUmod_st {
    handle_kind kind;
    CUcontext context;
    void *library;
    kernel_link *link;
    int shared_count;
    struct {
        char *address;
        size_t bytes;
    } shared[MAX_SHARED_VARIABLES];
};

typedef struct launch {
    CUmodule module;
    unsigned blocks, threads;
    _Alignas(16) char arguments[];
} launch;

static const Elf64_Shdr *sections_of(const char *elf) {
    return (const Elf64_Shdr *)(elf + ((const Elf64_Ehdr *)elf)->e_shoff);
}

/* They are the library's C++ variables that have no initial value. Returns their total size. */
static size_t find_shared_variables(CUmodule module, const char *elf, CUdeviceptr base) {
    const Elf64_Shdr *sections = sections_of(elf), *table = sections;
    while (table->sh_type != SHT_SYMTAB)
        table++;
    const Elf64_Sym *symbols = (const Elf64_Sym *)(elf + table->sh_offset);
    const char *names = elf + sections[table->sh_link].sh_offset;
    size_t total = 0;
    for (const Elf64_Sym *s = symbols; s < symbols + table->sh_size / sizeof *s; s++) {
        if (ELF64_ST_TYPE(s->st_info) != STT_OBJECT || strncmp(names + s->st_name, "_Z", 2) != 0 ||
            sections[s->st_shndx].sh_type != SHT_NOBITS)
            continue;
        if (module->shared_count == MAX_SHARED_VARIABLES)
            fault("a kernel has more than %d shared variables", MAX_SHARED_VARIABLES);
        module->shared[module->shared_count].address = memory_at(base + s->st_value);
        module->shared[module->shared_count++].bytes = s->st_size;
        total += s->st_size;
    }
    return total;
}

static CUresult load_library(CUmodule module, const char *path) {
    module->library = dlopen(path, RTLD_NOW | RTLD_NODELETE);
    struct link_map *map;
    if (!module->library || !(module->link = dlsym(module->library, "standin_kernel")) ||
        dlinfo(module->library, RTLD_DI_LINKMAP, &map))
        fault("%s", dlerror());
    int file = open(path, O_RDONLY | O_CLOEXEC);
    size_t bytes = (size_t)lseek(file, 0, SEEK_END);
    char *elf = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, file, 0);
    if (elf == MAP_FAILED)
        fault("cannot read %s", path);
    size_t shared_bytes = find_shared_variables(module, elf, map->l_addr);
    munmap(elf, bytes);
    close(file);
    bool fits = shared_bytes <= MAX_SHARED_BYTES && module->link->argument_bytes <= MAX_ARGUMENT_BYTES;
    return fits ? CUDA_SUCCESS : CUDA_ERROR_INVALID_IMAGE;
}

static CUresult check_real_cubin(const char *image) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
    if (strncmp(image, ELFMAG, SELFMAG) != 0 || header->e_machine != EM_CUDA)
        return CUDA_ERROR_INVALID_IMAGE;
    /* Version 8 of the format moved the architecture up by a byte. */
    int architecture = (int)(header->e_flags >> (header->e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff);
    return architecture == machine.architecture ? CUDA_SUCCESS : CUDA_ERROR_NO_BINARY_FOR_GPU;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    DRIVER_CALL;
    if (!context_current())
        return CUDA_ERROR_INVALID_CONTEXT;
    CUmodule loaded = record_new(sizeof *loaded);
    loaded->kind = HANDLE_MODULE;
    loaded->context = context_current();
    CUresult result = CUDA_ERROR_INVALID_IMAGE;
    if (machine.real_cubins)
        result = check_real_cubin(image);
    else if (strncmp(image, IMAGE_PREFIX, strlen(IMAGE_PREFIX)) == 0)
        result = load_library(loaded, (const char *)image + strlen(IMAGE_PREFIX));
    if (result == CUDA_SUCCESS)
        *module = loaded;
    else
        handle_destroy(loaded, HANDLE_MODULE);
    return result;
}

/* The real call waits for the device too. */
CUresult cuModuleUnload(CUmodule hmod) {
    DRIVER_CALL;
    streams_finish();
    handle_destroy(hmod, HANDLE_MODULE);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name) {
    DRIVER_CALL;
    handle_check(hmod, HANDLE_MODULE);
    if (hmod->library && !dlsym(hmod->library, name))
        return CUDA_ERROR_NOT_FOUND;
    *hfunc = (CUfunction)hmod;
    return CUDA_SUCCESS;
}

static void perform_launch(void *details) {
    const launch *l = details;
    CUmodule module = l->module;
    kernel_link *link = module->link;
    memory_expose(module->context);
    link->blocks = l->blocks;
    link->threads = l->threads;
    for (link->block = 0; link->block < l->blocks; link->block++) {
        for (int i = 0; i < module->shared_count; i++)
            memset(module->shared[i].address, JUNK, module->shared[i].bytes);
        block_run(link, l->arguments);
    }
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes,
                        CUstream hStream, void **kernelParams, void **extra) {
    DRIVER_CALL;
    CUmodule module = (CUmodule)f;
    handle_check(module, HANDLE_MODULE);
    CUcontext context = NULL;
    if (!context_current() || stream_resolve(&hStream, &context))
        return CUDA_ERROR_INVALID_CONTEXT;
    if (context != module->context || context != context_current())
        return CUDA_ERROR_INVALID_HANDLE;
    if (gridDimX < 1 || gridDimX > INT32_MAX || blockDimX < 1 || blockDimX > MAX_BLOCK_THREADS)
        return CUDA_ERROR_INVALID_VALUE;
    if (gridDimY != 1 || gridDimZ != 1 || blockDimY != 1 || blockDimZ != 1 || sharedMemBytes || extra)
        fault("only one-dimensional launches with static shared memory and kernelParams are modelled");
    if (!kernelParams)
        return CUDA_ERROR_INVALID_VALUE;
    if (!module->library)
        return CUDA_SUCCESS;
    launch *l = record_new(sizeof *l + module->link->argument_bytes);
    l->module = module;
    l->blocks = gridDimX;
    l->threads = blockDimX;
    memcpy(l->arguments, kernelParams[0], module->link->argument_bytes);
    stream_submit(hStream, perform_launch, l);
    return CUDA_SUCCESS;
}
