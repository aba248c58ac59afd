R"catalogue(
vendor: amd

# The kernel's amdgpu and amdkfd. The older radeon driver has some of the same words.

$amdgpu: amdgpu* | radeon | kfd | amdkfd
$optional-firmware: *cap.bin | *mes_2.bin | *ip_discovery.bin | isp_4*

[amdgpu:page-fault] program|setup cause witness clocks
text: gpu fault detected | vm_context1_protection_fault_addr
text: page fault | vm fault | *vm_l2_protection_fault_status & $amdgpu | gfxhub* | mmhub* & !bug unable | exc_page_fault
text: in page starting at address | gpuvm fault detected
means: Work on an AMD card used an address that is not mapped.
next: Run a compute program with AMD_SERIALIZE_KERNEL=3, or a Vulkan one with the validation layer, to find the kernel.
next: $bad-address

[amdgpu:bad-command] program|setup cause witness clocks
text: illegal opcode in command stream | illegal register access in command stream
text: illegal instruction in command stream | illegal instruction in sdma command stream | sq_intr error
means: An AMD card was sent a command or an instruction that is not valid.
next: Try another version of the program. $bad-address

[amdgpu:timeout] undetermined cause witness clocks
text: timeout & $amdgpu & ring & !test | lockup_timeout
text: timeout & ring & signaled seq | soft recovered
text: gpu lockup | stalled for more than & $amdgpu
text: waiting for fences timed out | qcm fence wait loop timeout | queue preemption failed | queue preemption time out
text: unsuccessful queues preemption
means: Work on an AMD card stalled, and the driver had to stop it.
next: $stalled

[amdgpu:firmware-stalled] setup|hardware cause witness repeats
text: mes & failed to respond to msg | failed to response msg | might be in unrecoverable state | ring buffer is full
text: smu & not done with your previous command | is in hanged state | no response | not done with your command
text: failed to export smu metrics | failed to disable gfxoff
means: A microcontroller of an AMD card, its scheduler (MES) or its power manager (SMU), stopped answering.
next: Reboot, and try another kernel and linux-firmware. If one card keeps doing it under several, it is that card.

[amdgpu:off-the-bus] hardware proof witness
text: device lost from bus
means: The GPU fell off the PCIe bus: it lost its link or its power.
next: $bus

[amdgpu:no-answer] hardware|setup cause witness
text: response 0xffffffff & smu
text: unable to change power state | can't change power state & $amdgpu & inaccessible
text: atombios stuck in loop
means: The card does not answer on the PCIe bus, or did not wake up.
next: Power the machine off and on. If it follows sleep or idling, boot with amdgpu.runpm=0; if it follows load, check
next: the supply, the power cables and the riser.

[amdgpu:uncorrected] hardware proof witness
text: uncorrectable hardware error* & $amdgpu | block & !0 uncorr* | 0 new | no uncorr*
text: poison is consumed by client | ras poison consumption
means: The card had an error that ECC could not correct.
next: Distrust results from that time, and reset the GPU. `amd-smi metric --ecc` has the counts; replace the card if they grow.

[amdgpu:corrected] hardware hint witness
text: correctable hardware error* & $amdgpu | block & !uncorrectable | 0 correct* | 0 new
means: ECC corrected errors on the card. Results are still right.
next: Run `offhand check`, and watch whether the counts of `amd-smi metric --ecc` grow.

[amdgpu:bad-pages] hardware proof witness
text: saved bad pages & threshold
means: The card has retired as many pages of memory as it may.
next: Stop using the card, and replace it.

[amdgpu:overheated] hardware proof witness
text: critical temperature fault | gpu over temperature range | shutdown due to gpu & ctf
means: The card passed its critical temperature.
next: Check its fans, the dust on it and the case's airflow, or lower its power limit.

[amdgpu:no-firmware] setup cause witness probe
text: direct firmware load for | failed to load firmware | firmware failed to load & amdgpu & failed & !$optional-firmware
text: amdgpu requires firmware installed
means: A firmware file that the card needs is missing.
next: Install a newer linux-firmware (firmware-amd-graphics in Debian), rebuild the initramfs and reboot.

[amdgpu:init-failed] setup|hardware hint witness
text: fatal error during gpu init | amdgpu_device_ip_init failed
text: hw_init of ip block | sw_init of ip block | early_init of ip block | late_init of ip block & failed
text: probe of | probe with driver & amdgpu & failed
text: psp firmware loading failed | psp create ring failed | psp load sos failed | unable to locate a bios rom
means: The driver could not start the card.
next: Try a newer kernel and linux-firmware, and enable Above 4G Decoding. If it fails in another machine too, it is the card.

[amdgpu:ring-test] undetermined hint witness
text: test failed & $amdgpu & ring | ib
text: resume of ip block | amdgpu_device_ip_resume & failed
means: An engine of the card did not start again after a boot, a sleep or a reset.
next: Power the machine off and on, and try another kernel and linux-firmware. If it stays, run `offhand check`.

[amdgpu:reset] undetermined follow-on witness
text: gpu reset begin | vram is lost due to gpu reset | gpu recovery failed | asic reset failed
text: gpu reset | ring reset & $amdgpu & succeeded | failed | starting
text: failed to initialize parser 125 | failed to evict process queues | failed to remove hardware queue
text: device wedged & $amdgpu
text: queues reset on process
means: The driver reset an AMD card after some other fault, and its programs lost their work.
next: Read the lines before it for a timeout or a page fault. $stalled

[amdgpu:out-of-memory] memory cause witness
text: not enough memory for command submission
text: failed to allocate a buffer & amdgpu
text: failed to pin | amdgpu_vm_validate* | failed to validate & amdgpu* & error 12 | failed 12
means: The driver could not fit a program's buffers in the card's memory.
next: $smaller

[amdgpu:no-atomics] setup hint witness no-gpu
text: pci rejects atomics | pcie atomics not enabled
means: ROCm needs PCIe atomics for this card, and its slot does not pass them. Graphics work without them.
next: Move the card to a slot that is wired to the processor. In a virtual machine, pass atomics through.

# ROCr, HIP and ROCm's libraries. The errors that HIP shares with CUDA are in cuda.inc.

[rocm:memory-fault] program|setup cause witness clocks
text: memory access fault by gpu | HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION | HSA_STATUS_ERROR_MEMORY_FAULT
means: A kernel on an AMD card used an address that is not its own.
next: $sanitize Unset HSA_OVERRIDE_GFX_VERSION if the card does not need it. $bad-address

[rocm:exception] program|setup cause witness
text: HSA_STATUS_ERROR_EXCEPTION | HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION | HSA_STATUS_ERROR_INVALID_PACKET_FORMAT
means: A kernel on an AMD card trapped, as on a failed assertion, or was launched wrongly.
next: $sanitize Code for another gfx target does this too: check HSA_OVERRIDE_GFX_VERSION.

[rocm:hang] undetermined cause sticky clocks
text: hw exception by gpu
means: The card hung, and was reset under the program.
next: $xids $stalled

[rocm:out-of-resources] memory|setup cause
text: HSA_STATUS_ERROR_OUT_OF_RESOURCES & !rocminfo | hsa_init
text: HIPBLAS_STATUS_ALLOC_FAILED | rocblas_status_memory_error | miopenStatusAllocFailed
means: ROCm could not get GPU memory or a queue.
next: $smaller If the card is nearly empty, check that ROCm's version suits the kernel's driver.

[rocm:wrong-target] setup cause
text: HSA_STATUS_ERROR_INVALID_ISA | HSA_STATUS_ERROR_INVALID_CODE_OBJECT | unable to find code object for all current devices
text: tensilelibrary* & rocblas & cannot read | could not load | no such file | illegal seek
text: could not initialize tensile & !no devices found
text: rocblas_status_arch_mismatch | HIPBLAS_STATUS_ARCH_MISMATCH
text: hipErrorSharedObjectInitFailed | no compatible code objects found | cannot find rocm device library
text: shared object initialization failed | invalid kernel file & hip | rocm
text: hipblaslt on an unsupported architecture | hipblaslt on a unsupported architecture & runtimeerror
means: This ROCm, or this build of the program, has no code for the card.
next: $rebuild

[rocm:skipped-card] setup hint probe
text: amdgpu is not supported | no rocblas support for gfx target | amdgpu too old | unsupported amdgpu version
text: ignoring visible gpu device & amdgpu version
text: tensilelibrary* & rocblaslt & cannot read | could not load
text: not supported in kfd
means: This build of the program lacks code for the card, and goes on without it.
next: $rebuild

[rocm:no-access] setup cause no-gpu
text: dev/kfd & permission denied | no such file | unable to open | failed to open | cannot open | operation not permitted
text: rock module is not loaded | kfd driver not loaded | hsa_init failed | permissions not set up properly
text: HSA_STATUS_ERROR_OUT_OF_RESOURCES & rocminfo | hsa_init
text: hsa api call failure | hipinit invalid device | amdgpu not found in modules | no rocm devices found
text: could not initialize tensile & no devices found
means: ROCm cannot reach the card.
next: $kfd

[hip:401] setup|program cause
name: hipErrorIllegalState
text: cannot be performed in the present state & hip | rocm
means: HIP could not launch a kernel, most often because the card's slot does not pass PCIe atomics.
next: Run with AMD_LOG_LEVEL=1. If it names atomics, use a slot that is wired to the processor; if not, check the calls' order.

[rocm:bad-argument] program|setup cause
text: HIPBLAS_STATUS_INVALID_VALUE | HIPBLAS_STATUS_NOT_SUPPORTED | rocblas_status_invalid* | miopenStatusBadParm
means: A ROCm library was given shapes or types that it does not take on this card.
next: Check the operands on the CPU. If they are right, check that this ROCm supports the card.

[miopen:cannot-build] setup cause
text: miopen* & code object build failed | hiprtc_error_compilation | cannot open database file | readonly database & !warning
text: miopen* & no such file or directory | permission denied | cannot find source & error & !warning
text: miopen* & comgr status | amd_comgr* & error & !warning
means: MIOpen could not compile a kernel, or use its cache.
next: Delete ~/.cache/miopen and ~/.config/miopen, or point MIOPEN_USER_DB_PATH at a writable folder. Check that ROCm
next: supports the card, and that the C++ headers are installed.

[rocm:library-failed] undetermined follow-on
text: miopenStatusUnknownError | miopenStatusInternalError | miopenStatusNotImplemented | miopenStatusNotInitialized
text: HIPBLAS_STATUS_INTERNAL_ERROR | HIPBLAS_STATUS_EXECUTION_FAILED | HIPBLAS_STATUS_NOT_INITIALIZED | rocblas_status_internal_error
means: A ROCm library failed, most often for lack of code for the card, or after an earlier kernel had died.
next: Run with AMD_LOG_LEVEL=1 and MIOPEN_ENABLE_LOGGING=1, and check that this ROCm supports the card.
)catalogue"
