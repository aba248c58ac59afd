R"catalogue(
[kernel:assertion] program cause witness
text: assertion & block & thread & failed
text: device-side assertion & failed
text: assertion & global id & local id & failed
text: srcindex < srcselectdimsize | t >= 0 t < n_classes
means: An assertion failed inside a kernel. This line has its condition.
next: Find the index or label that breaks the condition; running on the CPU gives a plain error.

[sanitizer:bad-access] program cause witness no-gpu
text: invalid __global__ | invalid __shared__ | invalid __local__ & of size
text: warp illegal address | warp out-of-range address | warp misaligned address & cuda_exception* | cuda exception
means: A checker caught a kernel using an address that is not its own.
next: The lines below it name the kernel and the thread. Build with -lineinfo for the source line.

[sanitizer:race] program cause witness no-gpu
text: race reported between & access at
text: raw hazard detected | war hazard detected | waw hazard detected & in block
text: barrier error detected
means: A checker caught a kernel's threads racing in shared memory, or meeting a barrier wrongly.
next: The lines around it name the kernel. Every thread of the block must reach a barrier between the two accesses.

[sanitizer:uninitialised] program cause witness no-gpu
text: uninitialized __global__ memory read
means: A checker caught a kernel reading memory that nothing had written.
next: The lines below it name the kernel and the thread. Build with -lineinfo for the source line.

$kernel-source: cl | cu | cuh | hip | comp | glsl | hlsl | wgsl

[kernel:needs-feature] setup cause no-gpu
text: required | requires | unsupported | not supported & error & cl & opencl | extension | cl_khr* | double & !warning
means: The kernel's source asks for a version or a feature that this card's driver lacks.
next: Install a driver that has it, or use a build of the program for older cards.

[kernel:syntax] program|setup hint no-gpu
text: undeclared identifier | is undefined | syntax error | no matching function | invalid argument type | invalid operands & error & $kernel-source
text: has no member | no instance of overloaded | unknown type name | no member named | expected expression & error & $kernel-source
means: A kernel's source does not compile.
next: Mend the line that it names. If the same source builds elsewhere, match the version of $toolkit to the program's.

[app:shared-memory] program cause no-gpu
text: out of resource shared memory | uses too much shared data
means: A kernel asks for more shared memory than this card gives a block.
next: Use smaller blocks or fewer pipeline stages.

[app:fork] program cause witness
text: cannot re-initialize cuda in forked | cannot re-initialize xpu in forked
means: The program used the GPU, forked, and used it again in the child.
next: Start the workers with spawn, or fork before the first use of the GPU.

[app:mixed-devices] program cause no-gpu
text: expected all tensors to be on the same device | but found at least two devices
text: and weight type & should be the same & cuda | xpu & floattensor
text: can't convert & device type tensor to numpy
text: on the same device as the indexed tensor | cannot be accessed from triton | device type for generator but found
means: One operation was given data on different devices.
next: Move its operands to one device.

[app:out-of-memory] memory cause
text: out of gpu memory | out of video memory | out of vram | out of device memory & !$advice | vk_error* | *errorout* | ur_result* | ze_result*
text: not enough gpu memory | not enough gpu video memory | insufficient gpu memory | not enough vram & !$advice
text: no available memory for the cache blocks | out of gpu and shared host memory
text: xpu out of memory | mps backend out of memory | failed to allocate memory for requested buffer
text: allocation on device & outofmemoryerror | exceed* | exception
text: failed to allocate | unable to allocate | could not allocate | couldn't allocate | can't allocate | cannot allocate | can't malloc & $device-memory & !pinned | drm | tls | queue
text: device memory allocation of size | gpu memory allocation | vram allocation & failed
text: not enough graphics memory
text: not enough memory | not enough free memory | insufficient memory & $device-memory & !drm | mine | dag | $advice-words
means: The GPU's memory ran out.
next: $smaller

[app:no-driver] setup cause no-gpu
text: found no nvidia driver
text: unknown error 303 | unknown error 34 & cuinit
text: libcuda.so | nvcuda.dll & cannot open shared object | cannot load | could not load | failed to load | unable to load
text: could not select device driver & gpu
means: The NVIDIA driver is not installed, or not passed into the container.
next: Install the driver. For a container, install the NVIDIA Container Toolkit and pass `--gpus all`.
next@amd: This build is for another vendor's cards. Install the program's build for ROCm or Vulkan.
next@intel: This build is for another vendor's cards. Install the program's build for XPU, SYCL or Vulkan.

[app:missing-library] setup hint no-gpu
text: libcudart* | libcublas* | libcudnn* | libnvrtc* | libcufft* | libcusparse* | libnccl* & $not-loaded & !searching | plugin
text: libamdhip64* | amdhip64* | libhipblas* | librocblas* | libmiopen* | librccl* | libhsa-runtime* | libhiprtc* & $not-loaded
text: librocm* | libroctx* | librocsolver* | libhipsparse* | libamd_comgr* | libcupti* | libcusolver* | libcurand* & $not-loaded
text: libsycl* | libze_loader* | libmkl_sycl* | libur_loader* | libopencl* | libnvjitlink* | cudart64* | cudnn64* | cublas64* & $not-loaded
text: cannot dlopen some gpu libraries | libdevice not found | bitcode module not found | bitcode module is required | could not locate cudnn* | could not load library cudnn*
text: hip runtime | cuda runtime | rocm runtime | sycl runtime | opencl runtime | level zero loader & failed to load | unable to load | could not load
text: xla_rocm* | xla_cuda* | libtorch_cuda* | libtorch_hip* | libtorch_xpu* | libggml-cuda* | libggml-hip* | libggml-sycl* | libonnxruntime_providers* & $not-loaded
means: A GPU library that the program needs is missing, or of another major version.
next: Install the version that the message names, and put it on the library path.

[app:wrong-build] setup cause
text: torch not compiled with cuda enabled | is not compatible with the current pytorch installation
text: unsupported gpu architecture | loaded runtime cudnn library | torch not compiled with xpu enabled
text: is not linked with support for & devices
text: cuda-enabled jaxlib is not installed | detected cuda version & !$advice & mismatches | falling back
text: compiled with different cuda versions | compiled with different cuda major versions | not compiled with gpu support
text: only supports ampere | only supported on gpus with compute capability | is not supported for the current gpu
text: requires compute capability | requires amd rdna | cuda gpu is too old | unsupported hip gpu architecture
text: is not defined for option 'gpu-name'
text: binary kernel for this graphics card | has no device code compatible with
text: undefined symbol & libtorch_cuda* | libtorch_hip* | libtorch_xpu* | flash_attn* | libcusparse* | libcublas* | libcudnn* | libnccl* | libsycl* | libur_loader* | libamdhip64*
text: requires gpus with sm* | ptxas too old | unsupported .version | ptxas does not support & !*warning | falling back to the cuda driver
text: operator torchvision nms does not exist | engine plan file is generated on an incompatible device | engine plan file is not compatible
text: magic tag does not match | version tag does not match | doesn't have nccl built in | do not support efficient float16
text: no module named & vllm._c | vllm._rocm_c | flash_attn_2_cuda & modulenotfounderror & !warn* | *warning | failed to import
text: llvm error cannot select & nvvm | amdgcn
means: This build of the program does not suit the card or the installed GPU libraries.
next: Install a build for this card's $architecture and your version of $toolkit.

vendor: nvidia

[tensorflow:version-mismatch] setup cause witness no-gpu
text: does not match dso version
means: The driver's libraries and its kernel module differ in version.
next: $reboot

vendor: any

[xla:out-of-memory] memory cause
text: oom when allocating
text: resource_exhausted | resourceexhaustederror & xla* | jax* | allocat* | out of memory | oom & !quota | grpc
text: ran out of memory trying to allocate & !not a failure
alone: RESOURCE_EXHAUSTED
means: The GPU's memory ran out.
next: $smaller JAX and TensorFlow reserve most of it at the start: set XLA_PYTHON_CLIENT_PREALLOCATE=false or
next: TF_FORCE_GPU_ALLOW_GROWTH=true.

[xla:allocator-warning] none harmless silences
text: this is not a failure
text: not a failure & allocat* | memory
means: The allocator could have used more memory for a faster algorithm. Nothing failed.

vendor: nvidia

[cublas:alloc-failed] memory cause hip
text: CUBLAS_STATUS_ALLOC_FAILED
means: cuBLAS could not get GPU memory.
next: $smaller

[cudnn:alloc-failed] memory cause
text: CUDNN_STATUS_ALLOC_FAILED | CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED
means: cuDNN could not get GPU memory.
next: $smaller

$after-assert: Look above it for an assertion or a full card. If there is neither, run with $blocking and
$after-assert: a smaller batch, and check that the library's version suits the program.

[cublas:failed] undetermined follow-on hip
text: CUBLAS_STATUS_NOT_INITIALIZED | CUBLAS_STATUS_EXECUTION_FAILED | CUBLAS_STATUS_INTERNAL_ERROR
text: CUBLAS_STATUS_MAPPING_ERROR
means: cuBLAS failed, most often because an earlier kernel had died or memory was full.
next: $after-assert

[cudnn:failed] undetermined follow-on
text: CUDNN_STATUS_NOT_INITIALIZED | CUDNN_STATUS_EXECUTION_FAILED* | CUDNN_STATUS_INTERNAL_ERROR
text: CUDNN_STATUS_MAPPING_ERROR | failed to get convolution algorithm | unable to find a valid cudnn algorithm
text: could not destroy cudnn handle | dnn library initialization failed
means: cuDNN failed, most often because an earlier kernel had died or memory was full.
next: $after-assert

[cudnn:cannot-start] setup|memory hint
text: could not create cudnn handle | dnn != nullptr
means: cuDNN could not start: its version does not suit the program or the driver, or the card's memory is taken.
next: See in nvidia-smi whether the card is full, and set XLA_PYTHON_CLIENT_PREALLOCATE=false or
next: TF_FORCE_GPU_ALLOW_GROWTH=true. If it stays, install the cuDNN that the program was built for.

[cublas:bad-argument] program cause
text: CUBLAS_STATUS_INVALID_VALUE | CUBLAS_STATUS_BAD_PARAM
means: cuBLAS was given shapes, strides or types that it does not take.
next: Check the operands of that product; running on the CPU often gives a plainer error.

[cublas:not-supported] setup|program cause
text: CUBLAS_STATUS_NOT_SUPPORTED
means: cuBLAS has no kernel for these types and shapes on this card.
next: Try float16 or float32. If that works, the card lacks the type, or this cuBLAS is older than the card.

[cudnn:bad-argument] program cause
text: CUDNN_STATUS_BAD_PARAM* | CUDNN_STATUS_INVALID_VALUE & !could not destroy
text: CUDNN_STATUS_NOT_SUPPORTED* & !plan failed | *warning
means: cuDNN was given shapes, strides or types that it does not take.
next: Check the operands of that layer; running on the CPU often gives a plainer error.

[cublas:wrong-card] setup cause
text: CUBLAS_STATUS_ARCH_MISMATCH
means: This cuBLAS needs a feature that the card lacks.
next: Install a version that supports the card's compute capability.

[cudnn:wrong-card] setup cause
text: CUDNN_STATUS_ARCH_MISMATCH | CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH
text: CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH | CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED | CUDNN_STATUS_VERSION_MISMATCH
means: This cuDNN does not suit the card, or its parts differ in version.
next: Install one version, which supports the card's compute capability.

vendor: any

[nccl:cuda-error] undetermined follow-on no-gpu
text: unhandled cuda error | ncclUnhandledCudaError
means: A call to the GPU failed inside $collectives.
next: Run with NCCL_DEBUG=INFO, and find the GPU's error in the rank that failed first.

[nccl:system-error] undetermined follow-on no-gpu
text: ncclSystemError | ncclRemoteError | ncclInternalError
text: unhandled system error | remote process exited or there was a network error
means: $collectives lost a peer, or a system call failed in it.
next: Run with NCCL_DEBUG=INFO. A socket in its warnings means the network, and shared memory the setup. Check too
next: that no rank died first.

[nccl:socket] network hint no-gpu
text: socketstartconnect | socketpollconnect | socketprogress* | no socket interface found
text: connect to | connection refused | connection reset | connection timed out | connection closed & nccl*
text: no route to host | network is unreachable | socket recv failed | got completion & nccl*
text: socket & ncclSystemError | ncclRemoteError & !e.g. socket
means: $collectives could not reach a peer, or lost it.
next: Set NCCL_SOCKET_IFNAME to the interface that joins the nodes, and check the firewall and that the peer lived.

[nccl:shared-memory] setup cause no-gpu
text: shared memory | dev/shm | posix_fallocate | shm_open & *nccl* & error | failed | unable | ncclSystemError
means: $collectives could not get shared memory.
next: Give the container more: `--shm-size=1g` or `--ipc=host`.

[nccl:invalid-usage] program cause no-gpu
text: ncclInvalidUsage | ncclInvalidArgument | duplicate gpu detected
text: invalid usage & nccl*
alone: invalid usage
means: The program called $collectives wrongly, as with two ranks on one card.
next: Run with NCCL_DEBUG=WARN, and give each rank its own device.

[nccl:timeout] undetermined follow-on no-gpu
text: watchdog caught collective operation timeout
text: watchdog got stuck | heartbeat monitor timed out & *nccl*
means: This rank waited in vain for the others.
next: Find the rank that failed or fell behind first, and explain its log.

[offhand:bad-index] program cause witness no-gpu
text: is out of bounds for axis & with extent
text: check failed & for element
means: An index or a check failed in an Offhand kernel. The device goes on working.
next: The message has the element, and the file and line.

[offhand:nan] program cause no-gpu
text: made the first nan
means: An operation made a NaN from numbers, and OFFHAND_TRAP_NAN stopped it.
next: The message names the operation. Guard its operands.
)catalogue"
