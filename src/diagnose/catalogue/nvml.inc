R"catalogue(
vendor: nvidia

$nvml: *nvml* | nvidia-smi | device handle
$misuse: Correct the call in the program that uses NVML. The card is not at fault.

[nvml:0] none harmless
alone: NVML_SUCCESS
means: The call succeeded.

[nvml:1] program hint
name: NVML_ERROR_UNINITIALIZED
means: NVML was called before nvmlInit.
next: $misuse

[nvml:2] program hint
name: NVML_ERROR_INVALID_ARGUMENT
means: NVML was given a bad argument.
next: $misuse

[nvml:3] none harmless
name: NVML_ERROR_NOT_SUPPORTED
text: not supported & *nvml* | can't get
means: The card does not offer this reading, so it was not checked.

[nvml:4] setup hint
name: NVML_ERROR_NO_PERMISSION
text: insufficient permissions & $nvml
means: This user may not do that to the GPU.
next: Check the rights on /dev/nvidia*; settings need root.

[nvml:6] program hint
name: NVML_ERROR_NOT_FOUND
means: NVML was asked for something that does not exist.
next: $misuse

[nvml:7] program hint
name: NVML_ERROR_INSUFFICIENT_SIZE
means: NVML was given too small a buffer.
next: $misuse

[nvml:8] hardware proof
name: NVML_ERROR_INSUFFICIENT_POWER
text: insufficient external power
means: The card's power cables are not properly attached.
next: Plug in all of its power cables, each on a lead of its own.

[nvml:9] setup cause
name: NVML_ERROR_DRIVER_NOT_LOADED
text: driver not loaded & $nvml | nvidia*
text: couldn't communicate with the nvidia driver
alone: driver not loaded
means: The NVIDIA kernel module is not running.
next: Run `sudo modprobe nvidia`. If that fails, reinstall the driver for this kernel, and check Secure Boot.

[nvml:10] undetermined hint clocks
name: NVML_ERROR_TIMEOUT
text: nvml timeout
means: The driver did not answer in time.
next: $xids

[nvml:11] hardware cause
name: NVML_ERROR_IRQ_ISSUE
text: interrupt request issue
means: The card's interrupts do not arrive.
next: Reseat it, try another slot, and update the BIOS.

[nvml:12] setup cause
name: NVML_ERROR_LIBRARY_NOT_FOUND
text: nvml shared library not found | couldn't find libnvidia-ml
text: libnvidia-ml & cannot open shared object
means: The driver's management library is missing.
next: Install the driver's utilities, or give the container the `utility` capability.

[nvml:13] none harmless
name: NVML_ERROR_FUNCTION_NOT_FOUND
text: function not found & $nvml
means: This driver lacks the query, so it was not checked.

[nvml:14] hardware cause
name: NVML_ERROR_CORRUPTED_INFOROM
text: corrupted inforom | inforom is corrupted
means: The card's record of its own state, the infoROM, is damaged.
next: Power the machine off and on. If it stays, ask the vendor.

[nvml:15] hardware proof
name: NVML_ERROR_GPU_IS_LOST
text: gpu is lost
means: The card has dropped off the bus.
next: Power the machine off and on. Check that card's power cables and riser, and go back to stock clocks.

[nvml:16] hardware cause
name: NVML_ERROR_RESET_REQUIRED
text: gpu requires reset | gpu requires restart | gpu requires a reset
means: The card needs a reset before it can be used again.
next: Stop its work and run `sudo nvidia-smi -r`, or reboot. $xids

[nvml:17] setup hint dragged
name: NVML_ERROR_OPERATING_SYSTEM
text: access blocked by the operating system | operating system has blocked the request
means: The operating system blocked access to the GPU. Beside a lost card, it is a consequence.
next: Check the container's or cgroup's access to /dev/nvidia*.

[nvml:18] setup cause witness no-gpu
name: NVML_ERROR_LIB_RM_VERSION_MISMATCH
text: driver/library version mismatch | nvml/rm version mismatch
means: The driver's libraries and its kernel module differ in version.
next: $reboot

[nvml:21] none harmless
name: NVML_ERROR_NO_DATA
means: The card has no data for this reading, so it was not checked.

[nvml:25] program hint
name: NVML_ERROR_ARGUMENT_VERSION_MISMATCH
means: NVML was given a structure of a version that it does not know.
next: $misuse

[nvml:28] setup cause
name: NVML_ERROR_GPU_NOT_FOUND
text: no gpus were found | gpu not found & $nvml
means: The driver found no GPU.
next: See whether `lspci` lists the card. If it does, run `sudo dmesg | offhand explain -`; if not, reseat it.

[nvml:999] undetermined hint clocks
name: NVML_ERROR_UNKNOWN
text: unknown error & $nvml
means: The driver failed to answer about the card, and gives no reason.
next: $xids In a container it is often lost access to the device: restart the container.

[nvml:unlisted] undetermined hint
means: An NVML error that this catalogue does not list.
next: Look its number up in nvml.h, and run `offhand doctor`.

[smi:no-devices] setup|hardware hint
text: ^no devices were found
means: The driver is loaded, but has no card that works.
next: Run `sudo dmesg | offhand explain -`. If `lspci` does not list the card, reseat it.

[smi:no-handle] hardware|setup hint
text: unable to determine the device handle for & unknown error
means: The driver knows of the card and cannot reach it, most often because it has fallen off the bus.
next: Look for Xid 79 with `sudo dmesg | offhand explain -`. If there is none, reboot and try another driver version.

[smi:remap-failed] hardware proof
text: remapping failure occurred yes
means: A bad row of memory could not be replaced.
next: Stop using the card, and replace it.
)catalogue"
