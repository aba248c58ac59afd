R"catalogue(
# General marks, for failures in words that no other entry has. logs/unlisted.cpp weighs them.

$gpu: gpu | gpus | cuda | cudnn* | cublas* | cufft* | cusolver* | cusparse* | curand* | nvrtc* | nvcc | ptxas | nvrm | nvml
$gpu: | nvidia | nouveau | nccl | tensorrt | optix | nvenc | cutlass | triton | flashattention | flashinfer | cupy
$gpu: | cudamalloc* | cudamemcpy* | cudastream* | cudadevice* | cudagraph* | cudalaunch* | cuinit | cumem* | cuctx* | culaunch*
$gpu: | hip | hiprt | hiprtc* | hipblas* | hipmalloc* | hipmemcpy* | rocm | rocblas* | rocfft* | miopen* | rccl | hsa | hsaco | amdgpu | kfd
$gpu: | radv | radeon | i915 | xe 0000 | xpu | sycl | level zero | level_zero | oneapi | oneccl | native api | mesa-intel
$gpu: | opencl | clenqueue* | clcreate* | clbuild* | clfinish | vulkan | vkcreate* | vkqueue* | vkallocate* | vkwaitfor* | vk
$gpu: | dxvk* | vkd3d | d3d11* | d3d12* | dxgi | direct3d | directx | directml | wgpu | webgpu | vram | graphics device
$gpu: | ggml_cuda* | ggml_vulkan | ggml_vk* | ggml_sycl* | ggml_metal* | ggml_opencl | mps backend | graphics card
$gpu: | opengl | shader | nvlddmkm | amdkmdag | nvidia-smi | rocm-smi | rocminfo | amd-smi | xpu-smi | clinfo | vulkaninfo
$gpu: | vaapi | libva | vainitialize | qsv | cuvid | nvdec | libegl | zink | cycles device | xformers | amdsmi | onemkl | spir-v
$gpu: | guc | drmn0 | drm | nvidia_* | nvkms | xla_rocm* | xla_cuda* | cuda0 | cuda1 | rocm0 | vulkan0 | sycl0 | ggml_hip* | ipex*
$gpu: | gfx8* | gfx9* | gfx10* | gfx11* | gfx12* | sm_* | ptx | cubin | hipcc | hipsparse* | hipsolver* | rocsolver* | rocsparse* | aotriton
$gpu: | flash_attn* | flash attention | xccl | zeinit | igc | dpcpp | egl | glx | libgl | mesa | d3d9* | d3d | nvenc* | amf | geforce
$gpu: | vk_khr* | vk_ext* | cudaexecutionprovider | rocmexecutionprovider | migraphx* | compute capability | device kernel | graphics driver
$gpu: | *_cuda | *_cuda_* | *_xpu | *_hip | *_rocm | *_nvenc | *_qsv | *_vaapi | *_amf | *_cuvid | *_vulkan | *_opencl | *_d3d11va
$gpu: | igpu | dgpu | egpu | nvvm | libnvvm | nvjpeg* | nvshmem | cuptx* | cupti | cudart | cudf | cuml | rmm | trt | tensorrt_llm | pycuda | nvapi_initialize
$gpu: | hipfft* | hiprand* | hipstream* | hipdevice* | hipmodule* | hipgraph* | hiplaunch* | rocr | rocprof* | comgr | amdgcn | amdvlk | aco | aiter | zluda
$gpu: | openvino | cldnn | dpctl | dpnp | ocloc | esimd | compute-runtime | intel_extension* | intel extension for | syclqueue* | sycldevice* | urenqueue*
$gpu: | zecommand* | zemem* | zemodule* | zekernel* | zedevice* | zeevent* | clget* | clwait* | clset* | clblast | pyopencl | openacc | omptarget | libomptarget
$gpu: | vkresult | vk_success | vkenumerate* | vkacquire* | vkget* | vkbind* | vkmap* | vkbegin* | vkend* | vkdevice* | swapchain | spirv | glsl | hlsl | moltenvk
$gpu: | eglinitialize | eglcreate* | eglmake* | eglget* | glxcreate* | glxchoose* | glxmake* | x_glx* | glfw | glew | gladload* | wgl | gl context | gles | webgl | gbm
$gpu: | dx11 | dx12 | logrhi | logd3d* | logvulkan* | id3d1* | idxgi* | dmlexecutionprovider | tensorrtexecutionprovider | openvinoexecutionprovider
$gpu: | avhwdevicecontext | avhwframescontext | hwaccel | hwupload | hwdec | mfx | libmfx | onevpl | va-api | vdpau | dxva2 | d3d11va
$gpu: | video card | video memory | video driver | display driver | graphics adapter | rendering device | device memory | hardware acceleration | bitsandbytes
$gpu: | nvinfer* | nvonnxparser | nvcv | nvbuf* | nvvideo* | cudaengine | thrust | cub | cusolverdn* | cutensor* | rocprim | rocwmma | tensile | lavapipe | anv
$gpu: | glgeterror | gl error | gl_invalid* | glcompileshader | gllinkprogram | framebuffer object | vkfft | clfft | clspv | rusticl | pocl | beignet
$gpu: | dml | dri2 | dri3 | amdgpu_device*
$error: *error | *exception | fault | hang | hung | crash | crashed | aborted | aborting | wedged | lockup | unrecoverable
$error: | not responding | stopped responding | corrupted | corruption | got stuck | deadlocked
$error: | probably locked | locked up | is stuck
$error: | fatal | panicked
$setback: failed | failure | fails | fail | timed out | unable to | could not | couldn't | cannot | can't | can not | ^killed
$setback: | unknown symbol | undefined symbol | undefined reference | gave up | giving up | err
$setback: | crashes | died | terminated abnormally | wasn't able | was not able | not able to | failing | unsuccessful | rejected | refused
$setback: | went wrong | ^terminated
$denial: not supported | unsupported | not support | doesn't support | not found | not available | unavailable | not detected
$denial: | not compatible | incompatible | not implemented | not compiled | not built | not installed | not enabled | not loaded
$denial: | mismatch* | too old | is missing | no device* | no gpu found | no gpus | no suitable | no compatible | no supported | no usable
$denial: | found no | no such | permission denied | insufficient | not enough
$denial: | does not exist | not registered | no registered | not present | not recognized | not recognised | not a recognized
$denial: | without support | no support | only support* | no longer support* | lacks | outdated | wasn't found | not be found | not be loaded
$denial: | incompatibility | missing op
$fatal: fatal | panic | panicked | runtimeerror | xlaruntimeerror | jaxruntimeerror | assertionerror | internalerror | what
$failure: $error | $setback | $denial | invalid | illegal | $fatal | vk_error* | dxgi_error* | exit code | exit status | assertion | critical
$failure: | *failed
$host-error: filenotfounderror | permissionerror | connectionerror | httperror | syntaxerror | nameerror
$host-error: | jsondecodeerror | unicodedecodeerror | unicodeencodeerror | zerodivisionerror | keyboardinterrupt | safetensorerror
$host-error: | unpicklingerror | connectionrefusederror | connectionreseterror | sslerror | gatedrepoerror
$ending: exiting | quitting | cannot continue | unable to continue
$drm: drm | amdgpu | radeon | i915 | xe | nouveau | nvidia | nvrm

# What a line speaks of. A word counts in prose alone, and a file's name anywhere.

[sign:gpu-word] none sign
text: $gpu

[sign:gpu-file] none sign
text: libcuda* | libcublas* | libcudnn* | libcusparse* | libcufft* | libnvidia* | libnvrtc* | libnvjit* | libnccl* | libnvoptix*
text: libamdhip* | libhsa* | libhip* | libroc* | librccl* | libmiopen* | libamd_comgr* | libdrm* | radeonsi* | libgallium*
text: libze_* | libigdrcl* | libigc* | libsycl* | libur_* | libmkl_sycl* | iris_dri | ihd_drv* | libvulkan* | libopencl*
text: libtorch_cuda* | libtorch_hip* | libtorch_xpu* | torch_cuda | torch_hip | torch_xpu | c10_cuda | c10_hip | c10_xpu
text: nvoglv* | nvcuda* | nvwgf2um* | amdhip64* | atio6axx | amdvlk* | amdxc64 | igxelpicd* | igvk64 | ze_loader | ze_intel*
text: dev/dri | dev/kfd | dev/nvidia* | dev/nvhost* | dev/nvmap | nvidia-modeset
text: nvd3dum* | nvgpucomp* | nvrtc64* | nvoptix* | nvencodeapi* | cublas64* | cublaslt64* | cudnn64* | cudart64* | libnvinfer* | libglx_* | libegl_* | libnvcuvid*
text: amdxx* | atidxx* | atiumd* | aticfx* | atioglxx | amdocl* | amdxn* | amfrt* | amd_comgr* | rocblas.dll | hipblas.dll | libamdocl* | libmigraphx*
text: ig7icd* | ig75icd* | ig8icd* | ig9icd* | ig11icd* | igd10* | igd12* | igdumd* | igc64 | igdrcl* | libigdgmm* | libmfx* | libvpl* | i965_d* | crocus_dri
text: ggml-cuda* | ggml-hip* | ggml-sycl* | ggml-vulkan* | libggml-cuda* | libggml-hip* | libggml-sycl* | libggml-vulkan* | onnxruntime_providers* | bin/nvcc | bin/hipcc

# These show that a program uses a GPU, or is built to, and not that their line is about one.
[sign:gpu-program] none sign
text: *cuda* | *rocm* | *sycl* | *vulkan* | *nccl* | cudnn* | xpu | xpu_* | hip | hip_* | triton | gpu_* | *_gpu | device:gpu | device gpu
text: vllm* | enginecore* | sglang | ollama* | ggml* | llama_* | llama runner | model runner | cycles & !cpu cycles | clock cycles
text: blender* | torch | pytorch | jax | jaxlib | tensorflow | xla | stream_executor | comfyui | stable diffusion | zluda | intel_extension* | intel r arc | intel arc | rtx | gtx
text: *xpu | *opencl* | *opengl* | *nvidia* | *amdgpu* | *hipblas* | *directml* | *d3d1* | *vaapi* | *tensorrt* | *onnxruntime* | *openvino* | *oneapi* | ur error
text: torchvision | torchrun | diffusers | transformers | deepspeed | megatron* | accelerate | unsloth | peft | ultralytics | keras | paddle* | mxnet | caffe
text: numba | taichi | tinygrad | tvm | mlc_llm | lmdeploy | exllama* | ctranslate2 | whisper* | koboldcpp | llamafile | llama-server | llama-cli | llama.cpp | lm studio
text: comfy | invokeai | fooocus | sdnext | kohya* | webui | safetensors | bf16 | bfloat16 | fp16 | float16 | passmanager | inductor | mlir
text: hashcat | gromacs | openmm | kokkos | amrex | darktable | davinci | lwjgl | godot | unreal | unityplayer | bevy* | mujoco | gamescope | proton | hwaccel*
text: device #1 | device #2 | device #3 | compute type | dxva* | mfx* | libvpl | intel r graphics | uhd graphics | hd graphics | iris xe | quadro | tesla | instinct
text: *cupy*
text: *nvinfer* | *cublas* | *cudnn* | *nvenc* | *nvrtc* | *miopen* | *radeon* | *geforce* | *gpgpu* | *webgpu* | *levelzero* | *wgpu* | llvmpipe
text: gpuowl | lammps | namd | pmemd* | relion | colmap | meshroom | ncnn | mmcv | mmdet | detectron* | yolo* | darknet | lightning | flax | xgboost | lightgbm
text: c10 | dnnl | onednn | ov exception | rocr | nvvm | gallium | drivers/dri
text: neo | amd | hsa & 0x0*
text: gfx8* | gfx9* | gfx10* | gfx11* | gfx12*
text: ze_* | zes_* | ur_result* | pi_result | cl_* | vk_* | gl_* | egl_* | hsa_* | nv_* | cu_* | drm_* | ipex_* | va_* | mfx_* | *_gpu_*
text: igd* | igc* | igx* | igv* | igfx* | nv* | amd* | ati* | d3d* & dll | so & !nvme* | amd64
text: vk* | glx* | gldraw* | gltex* | glbind* | glclear* | glbuffer* | glflush | glfinish | clpeak | clrelease* | clretain* | nvtop | vainfo
text: custream* | cumodule* | cudevice* | cuevent* | hipget* | hipset* | hipfree | hipevent* | hipinit | hiphost* | zedriver* | zecontext*
text: radv_* | iris_* | anv_* | brw_* | si_* | nir_* | nvk_* | _mesa_* & 0x0*
text: cu | cuh & assertion | error | failed

# Libraries, for the frames of a backtrace.
[sign:system-file] none sign
text: libc.so | libpthread* | libstdc++* | libggml* | libllama* | ntdll.dll | kernelbase.dll
text: dll | so & 0x*

[sign:frame] none sign
text: 0x0* & in

# For a log with no timestamps.
[sign:kernel-line] none sign
text: ^amdgpu | ^i915 | ^xe | ^nouveau | ^nvidia | ^nvrm | ^drm | ^kfd | ^drmn0 | ^acpi | ^usb | ^pci | ^pcieport | ^bluetooth
text: amdgpu 0000 | i915 0000 | xe 0000 | nouveau 0000 | vgaarb | modules linked in

# How severe it is, from the least.

[sign:denial] none sign
text: $denial | invalid | illegal
text: found | detected | available & no & $gpu & device | devices | gpu | driver | platform | platforms | adapter

[sign:setback] none sign
text: $setback

[sign:error-word] none sign
text: $error

# An exception's name need not end in Error.
[sign:exception-name] none sign
text: *failed | *failure | *fail | *fault | *unsupported | *timeout & exc | errors | exceptions | onnxruntime*

[sign:high-level] none sign
text: critical | crit | severe | erro | ftl

# As a level, in brackets.
[sign:error-letter] none sign
text: e | err

[sign:error-report] none sign
text: exit code | exit status | exitcode | exited with code | exited with status | return code | returncode | error code | with error
text: ^e | ^f | ^e0* | ^e1* | ^f0* | ^f1* & cc | cpp | py & $failure
text: unexpectedly | has terminated | no longer running | was killed | killed by signal | error occurred | encountered an error
text: assertion | check failed | assert failed & failed | failure & !nvrm
text: ee & $failure & !ww
text: exited on signal | exited with signal | killed with signal | interrupted by signal | bad termination | non-zero status | non-zero exit | nonzero exit
text: error during | error while | error initializing | error creating | error opening | error running | error executing | error building | error compiling
text: errors occurred | cmake error | bad return status | conversion failed | assert was called
text: timeout waiting | timeout while | timeout on | time out waiting
text: unexpected failures | failing tests | failed tests | tests failed | test failed | error generated | errors generated | errors detected in the compilation
text: caught exception | exception thrown | exception caught | thrown in the test body | exception with description | threw an exception | exception occurred
text: verification failed | validation failed | result = fail | test fail & !module | signature
text: loss is nan | nan loss | nan detected | nans was produced
text: invalid read of size | invalid write of size | is not subscriptable | is not callable | is not iterable

# Programs try imports that they can do without.
[sign:import] none sign
text: importerror | modulenotfounderror | cannot import | import failed

[sign:fatal] none sign
text: fatal error | fatal signal | kernel panic | panicked at | assertionerror | runtimeerror | xlaruntimeerror | jaxruntimeerror | internalerror & !non-fatal | not fatal
text: terminate called | acceleratorerror | enginedeaderror | distbackenderror | childfailederror | notimplementederror | died unexpectedly
text: runner process has terminated | runner has unexpectedly stopped | llama runner terminated | error loading model
text: fatalerror | calledprocesserror | exception in thread | kernel crashed while | kernel appears to have died | mpi_abort was invoked
text: restarting kernel | kernel restarting | kernel died

# Only as a heading, since a language model's output has these words too.
[sign:fatal-heading] none sign
text: fatal | panic | panicked | what & !non-fatal | not fatal

[sign:crash] none sign
text: segmentation fault | segfault | core dumped | dumped core | code=dumped | sigsegv | sigabrt | sigbus | sigill | sigfpe
text: ^aborted | ^abort trap | ^bus error | iot instruction | illegal instruction core | floating point exception | general protection
text: terminate called & !instance of
text: ggml_assert | ggml_abort | llvm error | fatal python error | fatal exception | access violation | exception_access_violation
text: unhandled page fault | unhandled exception | uncaught exception | exception caught at | received signal 11 | caught signal 11
text: *0xc0000005 | *0xc0000409 | exit status 0xc0000* | 1073741819 | 1073740791 | 3221225477 | 3221226505
text: code=killed & segv | abrt | ill | bus
text: free invalid | double free | corrupted size vs | corrupted double-linked | corrupted top size | stack smashing
text: ^backtrace | ^stack trace | ^stack dump | crash.txt & !rust_backtrace | disabled | enabled
text: c stack trace | begin stack trace | check failure stack trace | gsignal | __assert_fail | pthread_kill | __cxa_throw
text: blocked for more than | soft lockup | hard lockup
text: signal arrived during | ^goroutine | exception raised from
text: speicherzugriffsfehler | speicherabzug geschrieben | erreur de segmentation | errore di segmentazione | violacin de segmento | falha de segmenta*
text: faulting module | problematic frame | appcrash | has stopped working | sigtrap | trace/breakpoint trap | error addresssanitizer
text: signal 11 | signal 6 | signal 7 & received | caught | exited | killed | terminated | crashed | died

[sign:error-name] none sign
text: vk_error* | ur_result_error* | ze_result_error* | pi_error* | hsa_status_error* | dxgi_error* | optix_error* | cuda_error*
text: cl_invalid* | nvrtc_error* | hiprtc_error* | gl_invalid_framebuffer* | kIOGPUCommandBufferCallbackError*
text: hiperror* & !hiperror_t
text: cufft_internal_error | cufft_exec_failed | cusolver_status* | cusparse_status* | curand_status* & !*status_success
text: va_status_error* | mfx_err* | amdsmi_status_* | hipfft_internal_error | hipfft_exec_failed | nv_enc_err* & !*status_success
text: d3derr_* | egl_bad_* | egl_not_initialized | glxbad* | nvjpeg_status_* & !*status_success

# What plays a line down.

[sign:warning] none sign
text: warn | *warning & $failure & !$ending

[sign:warning-letter] none sign
text: w | wrn | inf | i & $failure

[sign:low-level] none sign
text: warn | *warning | info | debug | trace | fixme | notice | verbose | hint | note | tip | ww & $failure & !stack trace | call trace | $ending
text: ^w | ^i | ^w0* | ^w1* | ^i0* | ^i1* & $failure & !^i915 | ^i2c | ^i965
text: w tensorflow | i tensorflow | w external | i external

[sign:recovery] none sign
text: falling back | fall back | fallback | ignoring | ignored | retrying | optional | will not be | will not use & $failure
text: skipping & $failure & !required
text: disabling | deprecated | proceeding | continuing | defaulting | harmless | non-fatal | not fatal & $failure

# Before a failure's word, these make it a supposition. After it they begin advice.
[sign:hedge] none sign
text: if | may | might & $failure & !kernel | systemd

[sign:workaround] none sign
text: instead | may degrade | may be slow* | might be slow* | may affect | may lead | may result | may cause | may impact & $failure

# The same before a known message.
[sign:supposition] none sign
text: may cause | might cause | can cause | could cause | may lead to | can lead to | if you see | if you get | if you encounter | in case of

# What fails from here on is a trial, until a GPU works.
[sign:trial] none sign
text: may generate errors | safely ignore those errors

# Python prints a traceback after this, and goes on.
[sign:ignored-exception] none sign
text: exception ignored in | exception ignored on | exception ignored while

# Work goes on. A short phrase needs a number beside it.
[sign:progress] none sign
text: it_s | s_it | tokens/s | tokens per second | 200 ok | ^epoch | ^step | ^iter | loss | fps | ^fra & !0it | $error | $setback
text: listening on | running on http | running on local url | runner started in | model is loaded | to see the gui go & !$error | $setback
text: configuring done | generating done | build files have been written | 100% tests passed | result = pass | end of rocm smi log
text: using gpu | found gpu | selected gpu | using cuda0 backend | using vulkan0 backend | using rocm0 backend | using sycl0 backend & !$error | $setback
text: module for custom nodes | import times for custom nodes

# What a failure's wording suggests.

[sign:of-memory] none sign
text: out of memory | oom | *outofmemory* | out_of_memory | enomem | resource_exhausted | bad_alloc | memory exhausted
text: not enough | insufficient | exceeds | exceeded | too large | no available | not fit & memory | vram & !shared memory
text: allocate | allocating | allocation | *alloc | alloc_* & $setback & !queue | irq | id | vector | static tls
text: *outofmem* | memoryerror | memory limit exceeded | pool size exceeded & !shared memory | handles | file
text: not enough | insufficient | no free | low on & device memory | allocatable | gpu ram | heap
text: failed to process the buffer list -12 | cannot allocate memory | failed to allocate nvkms memory & !static tls
text: requires more gpu memory | requires more vram | more memory than

[sign:of-program] none sign
text: out of bounds | out of range | index out of & !failed to load | failed to import
text: illegal address | illegal memory | illegal access | invalid address | misaligned | invalid read of size | invalid write of size
text: on the same device | should be the same | same dtype | but found at least two devices | expected scalar type
text: same device | different devices | device type for | must be a cuda | must be on | must be contiguous | expected a cuda | expected device | cpu tensor | cpu tensors
text: dtype | data type | scalar type & expected | must | only support* | mismatch* | but got | but found & !compute capability | platform | architecture
text: shape | shapes | dimension | dimensions | stride | strides & expected | must | mismatch* | invalid | incompatible
text: validation error & !surface
text: indexerror | implicit conversion to | null pointer | nullptr dereference | use after free & !kernel null

# A frame that loads a library, starts a runtime or builds an extension. An exception just below it is the setup's.
[sign:loading] none sign
text: _lazy_init | _cuda_init | _xpu_init | load_library | loadlibrary | _dlopen | cdll | _load_dll_libraries | _load_global_deps
text: cpp_extension.py | runtime/build.py | xla_bridge.py | _cuda_getdevicecount | _xpu_getdevicecount

[sign:of-setup] none sign
text: $denial | undefined symbol | unknown symbol | undefined reference | symbol lookup | dll load | shared object & !not enough | insufficient
text: no module named | importerror | modulenotfounderror | winerror 126 | winerror 127 | notimplementederror | unimplemented | not officially supported
text: locate | find & $setback
text: has no attribute & module | _opnamespace
text: version & requires | required | match | older | newer | expected | minimum | at least | upgrade
text: only supported | only supports | is required | requires & $gpu & !requires more
text: load | loading | open | opening | probe with driver | probe of | find | locate | detect | import | initialize | initialise | initializing | initialization | init & $gpu & $setback | error
text: create | creating & $gpu & $setback | error & device | context | instance | adapter
text: compile | compiling | compilation | build | link & $gpu | kernel & $setback | error
text: found | detected | available & no & $gpu
text: not initialized | uninitialized | invalid target | unknown target | unknown architecture | firmware & $gpu
text: loadlibrary | dlopen | dlerror | cannot load symbol | entry point | wrong elf class | glibcxx_* | glibc_* | cxxabi_* | winerror 1114 | winerror 193 | filenotfounderror & !no error
text: is required | are required | is needed | needs to work with | please install | pip install | conda install | reinstall | please upgrade | please update | please rebuild
text: compiled without | built without | built with | built in | built for | compiled for | compiled with | no cuda support | no gpu support & !compile with
text: update | upgrade | install | installed | installation & driver | drivers | toolkit | runtime
text: driver & in use | blacklisted | version | too new
text: invalid | unknown | unrecognized | bad & architecture | arch | target id | runtime name | device id | device ordinal | requested | platform
text: create | creating | creation | choose | get & $gpu & $setback | error & sycldevice | *executionprovider | display | visual | platform | platforms | backend | session
text: eglinitialize | glfwinit | glewinit | gladload* | x_glxcreate* | glxcreate* | glxbad* | zeinit | cuinit | hipinit | hsa_init | vkcreateinstance | vkcreatedevice | vkenumerate*
text: no gpu | no gpus | no accelerator | no cuda | no xpu | no opencl | no vulkan | no images found
text: compiled against | built against | linked against | device string | clgetdeviceids | clgetplatformids | amdgpu_device_initialize | error building extension
text: create & dri2 | dri3 | screen & $setback
text: static tls
text: open | opening & dev/nv* | dev/dri | dev/kfd & $setback
text: failed to build program | no valid engine | no execution plans

# Healthy machines print these. They are about displays, sound, sensors, options and source code.
[sign:noise] none sign
text: atomic update failure | fifo underrun | link training | edid | infoframe | hdcp | dpcd | dp aux | lspcon | vbt | crtc & $drm
text: dmc | huc | gsc | pxp | psr | dmub | dmcub | backlight | hpd | reg_wait | dc_link* | dc_dmub* | dcn* | dpia* | mst & $drm
text: phy | port | pipe | plane | connector | encoder | edp | hdmi | dp | vblank | cdclk | stolen | vbios | panel | audio & $drm
text: secure display | securedisplay | psp gfx command | ras ta | rap ta | vgaarb | bar | acpi | i2c | ucsi* | snd_hda* & $drm
text: modeset ownership | failed to open libibverbs | nvidia-gpu 0000
text: pcode mailbox | sbios | chipset setup function | mmio read of | mmio write of | lttpr* | nvidia-powerd | nvidia-settings
text: unclaimed | gpu-manager | can't assign | failed to assign | fan control | overdrive | fan speed | hwmon | apparmor | audit
text: vk_error_out_of_date* | vk_error_format_not_supported | vk_error_out_of_pool* | vk_error_fragmented* | vk_error_surface_lost*
text: dxgi_error_not_found | dxgi_error_more_data | dxgi_error_was_still* | queryinterface | openvr | openxr | readmonitoredid*
text: failed to parse display metadata | getmonitor* | vkd3d_pipeline_library* | disk cache | state cache | nvapi*
text: $one-driver & !required
text: ^file | ^at | ^from | ^collecting | ^requirement already | ^looking for | ^performing test | ^could not find a version
text: might be asynchronously reported | error string | error checking | could not collect | dependency resolver | shader cache | error trace | tf-trt | numa node | ext_intel_free_memory | cmdline | command line
text: modules linked in | module verification failed | pasid | smu driver if version | runtime pm | derive routing | error state | error capture | crash dump | drm panic | panic handler
text: no module named & triton | xformers | flash_attn | sageattention | apex
text: err & winediag | ole | setupapi | wineusb | ntoskrnl | hid | rpc | service | mmdevapi | kerberos | combase | environ | ntlm | secur32
text: ld.so & ld_preload
text: amdgpu.ids
text: gtk-warning | gtk-critical | glib-gobject* | gtk-message | alsa lib | alsoft | fontconfig | dbus | xdg_runtime_dir | libpng
text: delay kernel timed out | meta_optimizer.cc | local rendezvous is aborting | not freed memory blocks | getvsyncparametersifavailable
text: not supported on the given system | failed to initialize nvidia rtc library | cuda sdk toolkit not installed
text: xformers | triton | flash_attn | flash attention | sageattention | apex & not installed | not available | not found & !*error
text: cannot meet free memory target | need to reduce device memory | some drivers are unable to | ww warning ee error
text: failed to load module & fbdev | vesa | nv | ati | modesetting | canberra*
text: failed to load cpu
text: driver not found in known nonstandard list | no devices found in platform
)catalogue"
