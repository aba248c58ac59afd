R"catalogue(
vendor: nvidia

$driver: Reset the GPU or reboot, and try another driver version.
$bus: Power the machine off and on. Check the supply, the power cables, the riser, the slot and the cooling; swap
$bus: slots to see whether the fault follows the card.
$program-or-driver: Restart the program. If other programs meet it too, try another driver version.

[xid:8,109] program|setup cause witness clocks
means: Work on the GPU stalled, and the driver stopped it.
next: Look for a kernel that never ends. If other programs meet it too, try stock clocks and another driver version.

[xid:11,25,69] program|setup cause witness
means: The GPU was sent a malformed command.
next: $program-or-driver

[xid:13] program cause witness clocks across-programs
means: A running kernel raised an exception, such as a bad address or instruction.
next: $sanitize

[xid:16,56] setup cause witness
means: The display engine hung or failed.
next: Try another driver version.

[xid:31] program cause witness clocks across-programs
means: The GPU was asked for an address that is not mapped.
next: $sanitize

[xid:32,80] hardware|setup cause witness clocks
means: Commands reached the GPU damaged.
next: Reseat the card, swap its riser, lower the PCIe generation and test the host's RAM. If `offhand check` passes
next: throughout, try another driver version.

[xid:37,38,44] setup cause witness clocks
means: The GPU's firmware failed or stalled.
next: Update the driver, and go back to stock clocks.

[xid:39,40,41] program|setup cause witness
means: A copy engine raised an exception.
next: $program-or-driver

[xid:43] program cause witness clocks across-programs
means: The driver stopped a program's work after a fault in it. The card itself goes on working.
next: $sanitize

[xid:45] undetermined follow-on witness
means: The driver cleaned up a process's work, after another fault or because the process was killed.
next: Read the Xid before it. If there is none, see what killed the process.

[xid:46,158] setup|hardware cause witness repeats clocks
means: The GPU as a whole stopped answering.
next: Reset it. If that returns under another driver version, or `offhand check` fails, it is the card.

[xid:48] hardware proof witness
means: The card's memory had an error that ECC could not correct.
next: Distrust results from that time, and reset the GPU. Replace the card if it happens again.

[xid:54] hardware proof witness
means: The card's auxiliary power is not connected.
next: Plug in all of its power cables.

[xid:57,58] hardware proof witness
means: The video memory's interface failed or is unstable.
next: Go back to the stock memory clock, then run `offhand check`.

[xid:59,61,62] setup|hardware cause witness clocks heat
means: A microcontroller inside the GPU failed or halted.
next: Reboot, and update the driver. If the card is overclocked or hot, mend that first; `offhand check` shows both.

[xid:63] hardware hint witness
means: A bad row or page of memory was marked for retirement. One is no cause for alarm.
next: Reset the GPU to apply it, and watch the count with `offhand doctor`.

[xid:64] hardware proof witness
means: A bad row or page of memory could not be retired.
next: Stop using the card, and replace it.

[xid:68] program|setup cause witness
means: The video decoder raised an exception.
next: $program-or-driver

[xid:74,136,144,145,146,147,148,149,150] hardware cause witness dragged
means: An NVLink had an error, or could not be trained.
next: Check the cards at both ends, since the other may have died first, and reset them.

[xid:78] setup cause witness
means: A virtual GPU would not start.
next: Match the versions of the host's and the guest's drivers.

[xid:79] hardware proof witness
text: has fallen off the bus | gpu has fallen off | gpu fell off the bus & !not responding
alone: fallen off the bus | fell off the bus
means: The GPU fell off the PCIe bus: it lost its link or its power.
next: $bus

[xid:92] hardware hint witness
means: ECC is correcting many memory errors. Results are still right, but the memory is wearing.
next: Run `offhand check`, and watch the counters with `offhand doctor`.

[xid:94] hardware proof witness
means: The card's memory had an error, which was confined to one process.
next: Restart that process, and reset the GPU when it is next idle.

[xid:95,140] hardware proof witness
means: The card's memory had an error that could not be confined.
next: Distrust the results of everything that ran on it, and reset the GPU. Replace it if it happens again.

[xid:110] hardware proof witness
means: The GPU reported a security fault.
next: Undo any change to the hardware or its firmware, and power off and on. If it stays, ask the vendor.

[xid:119,120] setup|hardware cause witness repeats dragged
means: The GPU's system processor (GSP) did not answer, or crashed.
next: $driver If one card keeps doing it, it is that card.

[xid:137] program cause witness
means: A kernel made a forbidden access to another card over NVLink.
next: Check the pointers to the peer's memory, and that it is still allocated.

[xid:143] hardware proof witness
means: The GPU failed to initialise.
next: Power the machine off and on. If it stays, ask the vendor.

[xid:154] undetermined follow-on witness
means: The driver names the recovery that an earlier fault needs.
next: Do what it names, and read the Xid before it for the cause.

[xid:171,172] hardware proof witness
means: The detail of an uncorrectable ECC error: 171 is in DRAM, and 172 in SRAM.
next: Distrust results from that time, and reset the GPU. Replace the card if it happens again.

[xid:unlisted] undetermined cause witness
means: The driver reported an Xid that this catalogue does not list.
next: Look it up in NVIDIA's Xid catalogue, and run `offhand check` on that card.

[sxid:unlisted] undetermined follow-on no-gpu
text: sxid
means: An NVSwitch reported an error, often because a GPU on it failed first. Its numbers are not Xids.
next: Look for a GPU's Xid just before it. If there is none, read the Fabric Manager's log.

[nvrm:off-the-bus] hardware proof witness
text: fallen off the bus and is not | fallen off the bus and is
text: unable to change power state from d3cold & nvidia
text: gpu lost from the bus | NV_ERR_GPU_IS_LOST
means: The GPU does not answer on the PCIe bus.
next: $bus

[nvrm:power-cables] hardware proof witness
text: not have the necessary power cables | power cables connected & nvrm | nvidia | gpu*
means: The card's auxiliary power is not connected.
next: Plug in all of its power cables.

[nvrm:init-failed] undetermined hint witness
text: rminitadapter failed | rm_init_adapter failed
means: The driver could not start the card.
next: Look for an Xid before it. Power off and on, enable Above 4G Decoding and try another driver; if the card also
next: fails in another machine, it is the card.

[nvrm:api-mismatch] setup cause witness no-gpu
text: api mismatch & nvrm | nvidia | the client has
alone: api mismatch
means: The driver's libraries and its kernel module differ in version.
next: $reboot

[nvrm:pci-region] setup cause witness
text: region assigned to your nvidia device is invalid
means: The firmware gave the card no usable address range.
next: Enable Above 4G Decoding in the BIOS, and turn CSM off.

[nvrm:needs-closed-module] setup cause witness
text: not supported by open & nvidia* | nvrm
text: nvidia.ko because it does not include the required gpu
means: The open kernel module does not support this card.
next: Install the closed kernel module.

[nvrm:needs-open-module] setup cause witness
text: requires use of the nvidia open kernel modules
means: The closed kernel module does not support this card.
next: Install the open kernel module.

[nvrm:wrong-driver] setup cause witness
text: is not supported by the nvidia | legacy drivers please visit | driver will ignore & nvrm
text: unknown chipset & nouveau
means: This driver version does not support the card.
next: Install the driver branch that lists it.

[nvrm:card-taken] setup cause witness no-gpu
text: nvidia probe routine was not called
text: is already bound to & nvrm
text: nouveau kernel driver is currently in use
means: Another driver, such as nouveau or vfio-pci, holds the card.
next: Blacklist or unbind that driver, rebuild the initramfs and reboot.

[nvrm:no-module] setup cause no-gpu
text: could not insert | module nvidia not found | key was rejected by service & nvidia*
text: failed to load the nvidia kernel module | nvidia kernel module missing
text: unable to load the kernel module | failed to initialize the nvidia kernel module & nvidia*
means: The driver's kernel module could not be loaded.
next: Rebuild it for this kernel (dkms). With Secure Boot, sign it and enrol the key.

[nvrm:no-card] setup hint no-gpu
text: no nvidia gpu found | no nvidia graphics adapter found | none of the nvidia devices were initialized | none of the nvidia graphics adapters & nvrm
text: nvidia probe routine failed
means: NVIDIA's kernel module found no card that it could start.
next: Read the lines above it. See that `lspci` lists the card, that no other driver holds it, and that this driver supports it.

[nvrm:gsp-timeout] setup|hardware hint witness
text: heartbeat timed out | gsp timeout & nvrm
means: The GPU's system processor (GSP) stopped answering.
next: $driver If one card keeps doing it, it is that card.

[nvrm:needs-reset] undetermined follow-on witness
text: NV_ERR_RESET_REQUIRED | NV_ERR_GPU_IN_FULLCHIP_RESET
means: The card takes no work until it is reset, because of an earlier fault.
next: Look for an Xid before it, and reset the GPU or reboot.

[nvrm:out-of-memory] memory hint
text: nv_err_no_memory
means: The driver could not allocate memory.
next: $smaller

[nvrm:taint] none harmless no-gpu
text: taints kernel | module verification failed & nvidia*
alone: taints kernel | module verification failed
means: The kernel notes that the module is not its own. That is normal at boot.

vendor: any

[driver:wrong-module] setup cause witness probe no-gpu
text: unknown symbol | disagrees about version of symbol | version magic | exports duplicate symbol & $gpu-modules | amdkcl | amdttm
text: could not insert | not found in directory & amdgpu | i915 | xe | amdkcl
means: The driver's kernel module is missing, or was built for another kernel.
next: Install or rebuild it for this kernel (dkms), or go back to the kernel's own. With Secure Boot, sign it too.

[pcie:uncorrected] hardware cause witness
text: pcie bus error & !corrected | correctable
text: pcie bus error & uncorrected | uncorrectable
means: A PCIe link had an error that could not be corrected.
next: See with `lspci -t` that it leads to the GPU. Reseat the card, swap its riser, and lower the PCIe generation.

[pcie:no-recovery] hardware cause witness
text: aer can't recover & nvidia | amdgpu | i915 | xe 0000
means: The card's PCIe link had an error that the kernel could not recover from.
next: Reboot. Reseat the card, swap its riser, and lower the PCIe generation.

[pcie:corrected] hardware hint witness
text: pcie bus error & corrected | correctable & !uncorrected | uncorrectable
means: A PCIe link keeps having errors, though they are corrected.
next: See with `lspci -t` that it leads to the GPU. Reseat the card, swap its riser, and lower the PCIe generation.

[pcie:few-corrected] none harmless no-gpu
means: A PCIe link corrected a few errors, which is harmless.

[pcie:other-device] none harmless no-gpu
means: A PCIe link had errors, but it leads to another device, not to the GPU.

[reading:nonfatal] hardware hint
means: The link recovered, so this is only a warning.
next: Watch `nvidia-smi nvlink -e`, and check the cards at both ends if the counts grow.

[host:out-of-memory] none harmless no-gpu silences
text: out of memory & killed process | kill process
means: The kernel killed a process because the host's RAM ran out. That is no GPU fault: use less, or add swap.

[windows:kernel-power] undetermined hint no-gpu
text: kernel-power & 41
text: rebooted without cleanly shutting down | bugcheckcode
means: Windows restarted without a clean shutdown.
next: If the event's BugcheckCode is 0, power was lost: look for melted plugs and a weak supply. If not, read the
next: crash dump and reinstall the driver.
)catalogue"
