R"catalogue(
# Failures before a program runs: in its build, the driver's, or a container's start.

[install:no-toolkit] setup cause no-gpu
text: no cmake_cuda_compiler could be found | no cmake_hip_compiler could be found | failed to find nvcc | no cuda toolset found
text: failed to find rocm root directory | cmake_cuda_architectures must be | libnvvm cannot be found
text: bin/nvcc | bin/hipcc | bin/rocminfo & no such file or directory & *error
text: nvcc | hipcc | icpx & command not found
text: cuda_runtime.h | cuda_runtime_api.h | cuda.h | cudnn.h | cublas_v2.h | nccl.h | hip_runtime.h | hip_runtime_api.h | sycl.hpp & no such file | file not found
text: cannot find -lcuda* | cannot find -lamdhip64 | cannot find -lopencl | cannot find -lze_loader
text: can't exec & no such file or directory & hipcc | hipconfig | nvcc
means: The build cannot find $toolkit, or a part of it.
next: Install $toolkit with its development files, and tell the build where it is.

[install:wrong-compiler] setup cause no-gpu
text: unsupported gnu version | unsupported microsoft visual studio version | unsupported clang version | invalid target id
text: invalid value for --gpu-architecture
means: The GPU's compiler does not know this card, or does not work with this host compiler.
next: Use a version of $toolkit that supports both.

[install:module-build] setup cause no-gpu
text: var/lib/dkms & make.log & nvidia* | amdgpu | i915* | intel-i915* & consult
text: an error occurred while performing the step & kernel modules
text: amdgpu-dkms | nvidia-dkms* | intel-i915-dkms & error processing package
means: The driver's kernel module does not build for this kernel.
next: Install the kernel's headers, and a version of the driver that supports this kernel.

[install:container] setup cause no-gpu
text: unknown or invalid runtime name | unresolvable cdi devices | failed to inject cdi devices & nvidia* | amd.com | intel.com
text: insufficient nvidia.com/gpu | insufficient amd.com/gpu | insufficient gpu.intel.com*
text: error gathering device information & dev/dri | dev/nvidia*
means: The container could not be given a GPU.
next: See that the card works on the host and is free, and set up the vendor's container toolkit or device plugin.
)catalogue"
