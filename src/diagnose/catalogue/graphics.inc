R"catalogue(
# Vulkan, with Mesa's drivers and DXVK and vkd3d above it.

$vulkan: vk* | dxvk* | vulkan | vkd3d*
$lighter: Use smaller arrays or textures, and see in $monitor what else holds the card.
$one-driver: skipping | loader message | terminator_createinstance | tu_knl* | freedreno | panvk* | v3dv*
$vulkaninfo: See whether `vulkaninfo --summary` lists the card, and install or update its Vulkan driver, the 32-bit one
$vulkaninfo: too for a 32-bit program.

[vulkan:-1] memory cause
text: VK_ERROR_OUT_OF_HOST_MEMORY | ErrorOutOfHostMemory | OutOfHostMemoryError
means: The Vulkan driver ran out of the host's memory.
next: Use less, or add RAM or swap.

[vulkan:-2] memory cause
text: VK_ERROR_OUT_OF_DEVICE_MEMORY | ErrorOutOfDeviceMemory | OutOfDeviceMemoryError | error_out_of_device_memory
text: vr -2 | vkresult -2 & failed | error & $vulkan
text: failed -2 | error -2 | result -2 | returned -2 & vkallocatememory
text: dxvkmemoryallocator & failed
means: The GPU's memory ran out.
next: $lighter

[vulkan:-3] setup hint
text: VK_ERROR_INITIALIZATION_FAILED | ErrorInitializationFailed | InitializationFailedError
text: error_initialization_failed & failed with | panicked | $vulkan
means: Vulkan could not start.
next: $vulkaninfo

[vulkan:-4] undetermined cause sticky clocks
text: VK_ERROR_DEVICE_LOST | ErrorDeviceLost | DeviceLostError | error_device_lost
text: device lost | device is lost | device was lost | lost device & $vulkan | wgpu* | panicked | parent device | gpu & !from bus | enabled
text: vr -4 | vkresult -4 & failed | error & $vulkan
text: failed -4 | error -4 | result -4 | returned -4 & vkqueue* | vkwaitfor* | vkdevicewaitidle
means: The device was reset or has failed.
next: A kernel may have run past the driver's time limit. $xids

[vulkan:-6] setup cause
text: VK_ERROR_LAYER_NOT_PRESENT | ErrorLayerNotPresent
means: The program asks for a Vulkan layer that is not installed.
next: Install the layer, most often the validation layer, or stop asking for it.

[vulkan:-7] setup cause
text: VK_ERROR_EXTENSION_NOT_PRESENT | ErrorExtensionNotPresent | ExtensionNotPresentError
text: required & extension* & $vulkan & not supported | missing | not available | not found | unsupported | not present & !skipping
means: The Vulkan driver lacks an extension that the program needs.
next: $vulkaninfo

[vulkan:-8] setup cause
text: VK_ERROR_FEATURE_NOT_PRESENT | ErrorFeatureNotPresent | FeatureNotPresentError
text: feature level & not supported & required | requested
text: does not support 16-bit storage
means: The card or its Vulkan driver lacks a feature that the program needs.
next: Update the driver. If the card is too old, use an older version of the program.

[vulkan:-9] setup cause
text: VK_ERROR_INCOMPATIBLE_DRIVER | ErrorIncompatibleDriver | IncompatibleDriverError | error_incompatible_driver & !$one-driver
text: vkcreateinstance found no drivers | cannot find a compatible vulkan installable client driver
means: No Vulkan driver suits the program.
next: $vulkaninfo

[vulkan:no-device] setup cause no-gpu
text: failed to create vulkan instance | failed to create vulkan 1.1 instance | failed to create vulkan device
text: no adapters found | failed to enumerate adapters | failed to load vulkan | failed to detect any valid gpus
text: failed to find a suitable gpu | failed to find gpus with vulkan support | no vulkan device* | no suitable vulkan device*
text: libvulkan.so | vulkan-1.dll & $not-loaded
text: ggml_vulkan & no devices found
text: failed to initialize vulkan | failed to initialise vulkan | vulkan is not supported | unable to find a gpu
text: failed to find suitable gpu | no suitable gpu adapter | no suitable graphics adapter | failed to find an appropriate adapter
means: Vulkan offers no GPU that suits the program.
next: $vulkaninfo

[vulkan:validation] program hint no-gpu
text: vuid* & validation error | error & vk*
means: The validation layer caught the program breaking a rule of Vulkan.
next: Look the VUID up in the Vulkan specification, and mend the first one.

[vulkan:unlisted] undetermined hint
means: A Vulkan error that this catalogue does not list.
next: Look its number up in vulkan_core.h, and run with the validation layer.

[mesa:context-lost] undetermined cause sticky clocks
text: context is lost & radv | amdgpu & !innocent
text: cs has been rejected | cs has been cancelled | cs has cancelled | radv gpu hang | gpu hung on one of our command buffers
text: execbuf2 failed | failed to submit batchbuffer | GL_CONTEXT_LOST | GL_GUILTY_CONTEXT_RESET*
text: a graphics reset | detect devicereset & !no graphics reset
means: The kernel's driver refused the program's work, most often after resetting the GPU.
next: $xids $stalled

[mesa:no-driver] setup hint probe no-gpu
text: mesa-loader failed to open | libgl error failed to load driver | no matching fbconfigs or visuals
text: dev/dri/renderd* & permission denied
text: failed to create opengl context | could not create gl context | glxbadfbconfig | failed to initialize va-api
text: does not appear to support opengl | unsupported graphics card or driver | couldn't find rgb glx visual | no screens found
text: driver does not support the & pci id
text: no dri3 support detected
means: The program could not load the card's graphics driver, or open the card.
next: Install the driver, the 32-bit one too for a 32-bit program. The user needs the render group, and a container
next: needs `--device /dev/dri`.

[graphics:no-device] setup hint no-gpu
text: failed to create d3d11 device | failed to create d3d12 device | failed to create d3d9 device | failed to create d3d device
text: dxvkadapter failed to create device & !retrying
means: The program could not get a Direct3D device, most often because the driver lacks a feature.
next: Update the card's driver. Under Wine, `vulkaninfo --summary` must list the card, and an old card needs an old DXVK.

[drm:crash-dump] undetermined follow-on witness
text: device coredump has been created | device coredump file has been created | gpu crash dump saved to | gpu is probably locked
text: gpu hang detected | gpu crash detected
means: The driver found the GPU hung or faulted.
next: Read the lines before it for the cause. $stalled

[drm:display-stalled] undetermined hint witness
text: flip_done timed out | commit wait timed out | pageflip timed out | flip event timeout | idling display engine timed out
text: dmcub error collecting diagnostic data | error waiting for dmub idle | error while waiting for gpu progress
means: The display engine stopped showing new frames.
next: Try $newer-driver, with panel self-refresh and variable refresh off; then another cable and port.

# OpenCL.

$opencl: opencl | clenqueue* | clfinish | clcreate* | clbuild* | clget* | clwait* | clflush

[opencl:-4] memory cause
text: CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_INVALID_BUFFER_SIZE | CL_OUT_OF_HOST_MEMORY | mem_object_allocation_failure
text: error -4 | failed -4 | returned -4 | code -4 & $opencl
means: The memory for an OpenCL buffer ran out, or the buffer is larger than the device allows.
next: $smaller

[opencl:-5] undetermined cause sticky clocks
text: CL_OUT_OF_RESOURCES | CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
text: error -5 | failed -5 | returned -5 | code -5 | out_of_resources & $opencl
means: An OpenCL kernel could not run or died. Drivers say this for a bad address, a timeout and a lack of memory alike.
next: Try less data and smaller work-groups. $xids

[opencl:-11] program|setup cause
text: CL_BUILD_PROGRAM_FAILURE | build_program_failure
text: error -11 | failed -11 | returned -11 | code -11 & $opencl
text: 11 & opencl & error | failed & program build
means: The driver could not compile an OpenCL kernel.
next: Read the build log. If the same source builds elsewhere, update the driver.

[opencl:bad-argument] program cause
text: CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE | CL_INVALID_KERNEL_ARGS | CL_INVALID_ARG* | CL_INVALID_MEM_OBJECT
text: CL_INVALID_GLOBAL_WORK_SIZE | CL_INVALID_VALUE
text: invalid_work_group_size | error -54 | failed -54 & $opencl
means: An OpenCL call was given a size or an argument that the device does not take.
next: Check that call against the limits that `clinfo` shows.

[opencl:-1001] setup cause probe no-gpu
text: CL_PLATFORM_NOT_FOUND_KHR | platform_not_found_khr | CL_DEVICE_NOT_FOUND | ^number of platforms 0
text: no opencl platform* | no opencl device* | no opencl-capable
text: 1001 & $opencl
means: OpenCL finds no driver, or no device.
next: Install the card's OpenCL driver, and see that `clinfo` lists it.

# Windows.

[windows:driver-reset] undetermined hint no-gpu clocks
text: stopped responding and has & nvlddmkm | amdkmdag | amdwddmg | igfx* | display driver
text: dxgi_error_device_hung | dxgi_error_device_removed | dxgi_error_device_reset | dxgi_error_driver_internal_error
text: *887a0005 | *887a0006 | *887a0007 | *887a0020 | video_tdr_failure | video_tdr_timeout_detected | video_engine_timeout_detected
text: gpu device instance has been suspended | gpu will not respond to more commands | d3d device being lost
text: gpu crashed or d3d device removed | livekernelevent 141 | livekernelevent 117
means: Direct3D lost the device, as when Windows resets a GPU that has stopped answering.
next: If one program does it, shorten its kernels. If many do, go back to stock clocks and reinstall the driver.

[graphics:out-of-memory] memory cause
text: e_outofmemory | *8007000e & d3d* | dxgi* | directx | directml | dml* | createcommittedresource | createtexture* | gpu
text: GL_OUT_OF_MEMORY | kIOGPUCommandBufferCallbackErrorOutOfMemory
means: The GPU's memory ran out.
next: $lighter

[windows:unsupported] setup cause no-gpu
text: dxgi_error_unsupported | *887a0004 | dxgi_error_sdk_component_missing
text: compatible gpu & is required to run
text: windows has stopped this device because it has reported problems
means: The card or its driver lacks what the program needs, or Windows has stopped it.
next: Install the current driver, and see that Device Manager shows the card without a warning.
)catalogue"
