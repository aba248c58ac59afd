R"catalogue(
# What to try in a program. The first that a log shows is the one meant, so each stands before those that it is built on.

[sign:ollama] none sign
text: ollama | llama runner | source=server.go | source=sched.go
if memory: In ollama, lower num_ctx, num_gpu or OLLAMA_NUM_PARALLEL.
if setup: OLLAMA_DEBUG=1 shows how ollama looks for the card.

[sign:ggml] none sign
text: ggml* | llama_model_load* | llama-server | llama-cli | llama_context
if memory: In llama.cpp, lower --n-gpu-layers or --ctx-size.
if undetermined: In llama.cpp, a smaller --ubatch-size shortens each launch.

[sign:vllm] none sign
text: vllm | gpu_memory_utilization
if memory: In vLLM, lower --max-model-len or --max-num-seqs, and fit --gpu-memory-utilization to what is free.
if program: In vLLM, --enforce-eager makes the traceback name the call.

[sign:blender] none sign
text: blender | system is out of gpu | in cuda queue | in hip queue
if memory: In Blender, lower the texture limit and subdivision under Simplify, and the tile size.
if setup: In Blender, --debug-cycles shows how it looks for the card.

[sign:dxvk] none sign
text: dxvk* | vkd3d*
if memory: In a game, lower the texture quality.
if undetermined: Under Proton, PROTON_LOG=1 keeps the whole log.

[llm:does-not-fit] memory cause
text: larger than the available kv cache memory | larger than the maximum number of tokens that can be stored in kv cache
text: is less than desired gpu memory utilization | please try to increase --mem-fraction-static
text: unable to allocate | failed to allocate & cuda0 | cuda1 | rocm0 | rocm1 | vulkan0 | vulkan1 | sycl0 | sycl1 & buffer
text: requested buffer size exceeds device & limit
text: couldn't allocate integrator state | some modules are dispatched on the cpu or the disk
means: The model or scene, with its working data, does not fit in the GPU's memory.
next: $smaller

$to-the-cpu: falling back to cpu | fall back to cpu | fallback to cpu | switching to cpu | using cpu instead | will run on cpu
$to-the-cpu: | falling back to the cpu | using cpu | running on cpu | defaulting to cpu | cpu only mode
$to-the-cpu: | falling back to software | fall back to software | using software rendering
$to-the-cpu: | using the cpu | running on the cpu

[app:no-gpu] setup hint probe no-gpu
text: no compatible gpus were discovered | no gpu detected | all detected amdgpus are skipped | no usable gpu found
text: no compatible gpus found | no gpu/tpu found | no compatible rocm library found | driver too old | driver is too old
text: compute capability not in compiled architectures | failure during gpu discovery | gpu discovery watchdog timed out
text: failure during llama-server gpu discovery | failed to initialize cuda | failed to initialize rocm
text: inference compute & library=cpu
text: kernel driver does not appear to be running
text: $to-the-cpu & gpu | gpus | cuda | rocm | xpu | vulkan | opencl & no | not | failed | unavailable | unable & !operator | op | aten
text: is not in available provider names | failed to create cudaexecutionprovider | failed to create rocmexecutionprovider
text: compiled without gpu support | not compiled with gpu offload support | no gpu available | no devices found/left
text: the nvidia driver was not detected
text: userwarning cuda initialization | skipping registering gpu devices | gpu acceleration disabled no
text: but cuda is not available & disabling
means: The program found no GPU that it can use, and goes on with the CPU.
next: $find-card

[app:needs-a-gpu] setup cause no-gpu
text: torch is not able to use gpu | failed to infer device type | no supported gpu backend found | no gpu found & !warning
text: attempting to deserialize object on a cuda device | no visible gpu devices | unknown backend 'gpu' requested
text: unable to initialize backend & runtimeerror & cuda | rocm | gpu
text: cuda is not available | cuda unavailable | cuda not available | no cuda runtime is found & runtimeerror | assertionerror | valueerror
text: failed to get device context 800
text: cuda setup failed despite | cuda_home environment variable is not set | 0 active drivers
text: nvidia-container-cli & initialization error | mount error | device error
text: OPTIX_ERROR_UNSUPPORTED_ABI_VERSION | OPTIX_ERROR_LIBRARY_NOT_FOUND | your gpu is not supported
text: found no cycles device | no compatible gpus found for cycles
text: unknown backend | unknown platform & runtimeerror & cuda | rocm | gpu | sycl
text: is not registered in the openvino runtime | no registered platform called | context was not initialized for
text: cuda driver library cannot be found | your setup doesn't support bf16 | no images found compatible with
text: is_available should be true but is false | only 0 devices available
means: The program needs a GPU, and finds none that it can use.
next: $find-card Check too that this build of the program is for the card.

[app:no-kernel] setup|program cause no-gpu
text: not implemented for | is not currently implemented for | is not currently supported on & xpu | mps device & notimplementederror
text: could not run & with arguments from the & cuda | xpu | hip
text: no operator found for memory_efficient_attention* | no available kernel aborting execution
means: This build of the library has no kernel for that operation on this GPU.
next: Install a build that suits the card and the other packages, or run that operation on the CPU.

# What healthy programs say as they start.

[app:start-up] none harmless no-gpu silences
text: unable to register & factory
text: could not find cuda drivers on your machine | ignore above cudart dlerror | could not find tensorrt
text: could not load dynamic library & libcudart* | cudart64* | libnvinfer*
text: unable to initialize backend & !runtimeerror & could not find registered platform | has no attribute | libtpu* | tpu
text: failed to load image python extension | falling back to gpu
text: amdgpu version file missing | no compatible amdgpu devices detected
text: caught exception & memory monitor disabled
means: The program looked for a part that it can do without.

[app:recovered] none harmless no-gpu silences
text: failed to allocate & pinned memory
text: ran out of memory when regular vae | retrying with tiled
text: retrying without pipeline parallelism | failed to allocate memory falling back
means: The program could not have some memory, and went another way.

# A failure in these lines counts only if no GPU works after it.

[sign:probe] none sign
text: source=gpu.go | source=amd_linux.go | source=amd_windows.go | source=amd_hip_windows.go | source=amd_common.go
text: err & cuinit | cudaset* | cudaget* | cudriver* | cudadriver* | nvmlinit* | cudevice*
text: dso_loader* | cuew | hipew | failure during gpu discovery | llama-server gpu discovery
text: ggml_cuda_init | ggml_backend_load* | load_backend | ggml_sycl_init | loader message
text: ggml_vulkan & no devices found
text: unable to initialize backend & !runtimeerror
text: can't initialize nvml | can't initialize amdsmi | opencl_init | dt_opencl_device_init

[sign:success] none sign
text: inference compute & library=cuda | library=rocm | library=vulkan | library=oneapi | library=metal | library=sycl
text: model buffer size | kv buffer size | compute buffer size & cuda0 | rocm0 | vulkan0 | sycl0 | metal
text: ^device cuda | ^device xpu | gpu available true | gpu kv cache size | graph capturing finished
text: cuda devices | rocm devices | vulkan devices | sycl devices & found & ggml* & !found 0 | no
text: created device | created tensorflow device & device:gpu
text: initialized amdgpu | initialized i915 | initialized xe | initialized nvidia-drm | initialized nouveau
text: hipew initialization succeeded | cuew initialization succeeded | opencl is available and enabled
text: va_opendriver returns 0
text: actual swap chain properties | actual swapchain properties
text: startup complete | found h.264 encoder | found hevc encoder | opencl api opencl | vulkan instance version

[app:got-over] none harmless
means: The log goes on after it, so it seems not to have stopped the program.
)catalogue"
