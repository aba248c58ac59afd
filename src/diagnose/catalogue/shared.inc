R"catalogue(
$cuda: *cuda* | cu | gpuassert | cuinit | cumem* | cuctx* | culaunch* | cumodule* | custream* | cuevent*
$cuda: | cudevice* | cublas* | cudnn* | cufft* | cupy | thrust | search error | initminer | error on gpu
$cuda: | hip | rocm | hiperror* | hipmalloc* | hipmemcpy* | hipinit | hipstream* | hipdevice* | hipmodule* | hipctx*
$host: errno | killed process | kill process | oom kill* | heap out of memory | outofmemoryerror java | java lang
$rocm: rocm | hip | hiperror* | hipmalloc* | rocblas* | hipblas* | miopen* | rccl | hsa_status* | gfx9* | gfx10* | gfx11*
$rocm: | gfx12* | agent handle
$absent: n/a | could not collect | disabled | dynamic llm libraries | unable to initialize backend
$advice: if | avoid* | prevent* | in case
$advice-words: if you | in case | to avoid oom | to prevent | may cause | might cause | can cause | could cause | may lead
$advice-words: | if out of memory
$device-memory: gpu | vram | device memory | video memory | cuda | rocm | vulkan | sycl | xpu | on device
$not-loaded: cannot open shared object | could not be found | not found | could not load | cannot be loaded
$not-loaded: | could not find module | cannot be found | loadlibrary failed | unable to load
$gpu-modules: amdgpu | radeon | i915 | xe | nouveau | nvidia | nvidia_uvm | nvidia_drm | nvidia_modeset

# Advice in each vendor's terms. Without a vendor it holds for any card.

$api: GPU
$api@nvidia: CUDA
$api@amd: HIP
$toolkit: the vendor's toolkit
$toolkit@nvidia: CUDA
$toolkit@amd: ROCm
$toolkit@intel: oneAPI
$collectives: NCCL
$collectives@amd: RCCL
$architecture: architecture
$architecture@nvidia: compute capability
$architecture@amd: gfx target
$visible: the variables that hide cards
$visible@nvidia: CUDA_VISIBLE_DEVICES
$visible@amd: HIP_VISIBLE_DEVICES
$visible@intel: ONEAPI_DEVICE_SELECTOR
$list: `offhand devices`
$list@nvidia: `nvidia-smi -L`
$list@amd: `rocminfo`
$list@intel: `sycl-ls`
$monitor: the vendor's monitor
$monitor@nvidia: nvidia-smi
$monitor@amd: amd-smi or rocm-smi
$monitor@intel: xpu-smi or intel_gpu_top
$checker: the vendor's memory checker
$checker@nvidia: compute-sanitizer
$checker@amd: rocgdb
$checker@intel: gdb-oneapi
$blocking: synchronous launches
$blocking@nvidia: CUDA_LAUNCH_BLOCKING=1
$blocking@amd: AMD_SERIALIZE_KERNEL=3
$blocking@intel: UR_L0_SERIALIZE=2
$sanitize: Run it under $checker, or with $blocking, to find the kernel.
$rebuild: Get or make a build for this card's $architecture.
$rebuild@amd: Get or make a build for the gfx target that `rocminfo` shows. HSA_OVERRIDE_GFX_VERSION lets a card run a
$rebuild@amd: close relative's code; if it is set already, it may be the cause.
$kfd: See that `rocminfo` lists the card. The user needs the render and video groups, and a container needs
$kfd: `--device /dev/kfd --device /dev/dri`.
$find-card: Run `offhand doctor`. Check the driver, $visible and a container's access to the GPU.
$find-card@amd: $kfd
$find-card@intel: See that `sycl-ls` or `clinfo` lists the card. Install Intel's compute runtime and Level Zero, and join
$find-card@intel: the render group; a container needs `--device /dev/dri`.
$newer-driver: a newer driver
$newer-driver@amd: a newer kernel, linux-firmware, and Mesa or ROCm
$newer-driver@intel: a newer kernel, linux-firmware, and Mesa or compute runtime
$stalled: If one program does it, look for a kernel that runs too long or never ends. If many do, try $newer-driver;
$stalled: then stock clocks and `offhand check`.
$bad-address: If other programs meet it too, or it began with an update, suspect the driver or the firmware: try
$bad-address: $newer-driver.
$xids: On Linux, read the driver's side of that moment with `sudo dmesg | offhand explain -`.
$drill: Go back to stock clocks, memory first. Then try the power cables, a known good riser, the card alone in an
$drill: x16 slot, and a supply with 20% to spare.
$reboot: Reboot if the driver was updated; otherwise remove the leftover version and reinstall the driver.
$smaller: Use a smaller batch or model, and see in $monitor what else holds the card.
$above: The cause came before this line: read the miner's own log and the Xids, and keep logs across reboots
$above: (`logs-on` in HiveOS).

# What changes the reading of other lines.

[sign:miner] none sign
text: mh/s | kh/s | gh/s | sol/s | hashrate | stratum+tcp | stratum+ssl | stratum server | devfee | ethash | kawpow
text: t-rex | phoenixminer | nbminer | gminer | lolminer | ethminer | ccminer | teamredminer | bzminer | xmrig
text: claymore | nicehash | ewbf | hiveos | hive os | raveos | minerstat | cudaprogram.cu | initminer
text: cudaminer | cuda mining | mining on gpu | mining pool | mining rig | name=miner | find nonce
text: search error & gpu*
text: share accepted | generating dag | dag generated | dag verification
text: err_no & *cuda*
text: can't unlock gpu | can't get fan speed for gpu | can't get power for gpu | can't get mem/core clock
text: can't get temperature for gpu | nvml can't get gpu
if program: Another miner, or another version of this one, may not meet it.

[sign:mining] none sign
text: mh/s | sol/s | share accepted | shares accepted | accepted share

[sign:mining-starts] none sign
text: started mining | generating dag | allocating dag | new epoch | dag building | epoch changed

[sign:container] none sign
text: docker | containerd | kubelet | kubectl | podman | nvidia-container* | in a container | in the container

[sign:cuda-start] none sign
text: cudart init failure | nvcuda init failure | cuda driver library init failure & 999

[sign:iommu] none sign
text: io_page_fault
text: dmar & fault

[sign:hot] none sign
text: thermal slowdown active
text: overheat* & gpu* | nvrm
text: temperature limit reached | critical temperature & gpu*

[sign:nvidia] none sign
text: nvrm | geforce | quadro | rtx | gtx | tesla | nvlddmkm | optix | library=cuda | nvidia 0000 & !amdhip* | dxvk-nvapi
text: nvidia a10* | nvidia h10* | nvidia h20* | nvidia l4* | nvidia corporation

[sign:amd] none sign
text: amdgpu | radeon | radv | amdkfd | amdkmdag | $rocm & !ryzen | $absent

[sign:rocm] none sign
text: $rocm & !$absent

[sign:intel] none sign
text: i915 | xe 0000 | intel r arc | intel arc | iris xe | iris r xe | uhd graphics | mesa-intel | igfx* | xpu | sycl
text: level zero | level_zero | ur_result* | ze_result* | pi_error* | native api | ipex* | oneapi & !onednn | $absent

[sign:cuda] none sign
text: cuda | cudnn* | cublas* | cudamalloc*

[sign:card-driver] none sign
text: nvrm | nvidia | 10de | amdgpu | i915 | xe 0000

[sign:card-link] none sign
text: aer | error status/mask & nvidia | 10de | amdgpu | i915 | xe 0000

[sign:other-link] none sign
text: aer | pcie bus error & nvme* | iwlwifi | r8169 | ath9k | ath10k* | ath11k* | rtl* | rtw* | mlx* | igb | igc
text: aer | pcie bus error & e1000e | ixgbe | xhci* | alx | mt79* | ahci

[sign:source-code] none sign
text: ^if | ^elif | ^else if | ^except | ^catch | ^case | ^raise | ^throw | ^return | ^define | ^def | ^grep
text: ^import | ^assert & !failed | failure
text: ^expect_eq | ^expect_throw | ^likely culprit | ^the cuda context of | ^with pytest | ^with self | ^self assert*
text: ^run & !failed | error
text: ^ok | ^passed | ^skipped
text: passed | xfail* | skipped | ok & test* & !failed | error:

[sign:build] none sign
text: ^make | ^gmake | ^ninja & !make sure
text: make | gmake & makefile | cmakefiles | build.make

# Lines whose meaning is in their numbers.

[sign:xid] none sign
text: xid

[sign:gpu-talk] none sign
text: nvrm | nvidia | gpu* | *cuda* | dcgm* | nvml* & !r8169 | dhcp* | dhclient | transaction | nfs*

[sign:other-xid] none sign
text: r8169 | r8125 | rtl* | irq | dhcp* | dhclient | transaction | nfs* | rpc | postgres* | commit | binlog | window

[sign:card-address] none sign
text: gpu at | the nvidia gpu & nvrm

[sign:cuda-number] none sign
text: cuda error | cuda runtime error | cuda driver error | cudart error | cuda failure | cuda api error
text: cuda status | curesult | cudaerror_t | cuda err | cuda exception | cuda error code | cuda kernel error
text: hiperror_t | hip error | hip failure | hip runtime error | rocm error

[sign:cuda-call-number] none sign
text: returned | failed with | failed & cuinit | cudaget* | cudamalloc* | cudamemcpy* | cudaset* | cudalaunch*
text: returned | failed with | failed & cudadevice* | cudastream* | cudaevent* | cudafree* | cumem* | cuctx*
text: returned | failed with | failed & culaunch* | cumodule* | custream* | cuevent* | cudevice*
text: err & cuinit | cudaget* | cudaset* | cudamem* | cudadriver* | cudevice* | cuctx* | cumem* | cudriver*
text: cudart init failure | nvcuda init failure | cuda driver library init failure | cuda driver library failed to get device context
text: returned | failed with | failed & hipinit | hipget* | hipset* | hipmalloc* | hipmemcpy* | hipdevice* | hipstream*
text: err_no | code & cuda error | cuda failure | cuda driver error
text: with error | error code | with code | with status & cuda | hip & initializ* | initialis* | init

[sign:old-cuda-number] none sign
text: error & thcudacheck
text: cudasuccess & check failed & vs

[sign:old-runtime] none sign
text: thcudacheck | cuda runtime error | check failed

[sign:nvml-number] none sign
text: error | returned | return code | failed with & *nvml* | can't unlock gpu | can't lock gpu | can't get fan speed | can't get power
text: error & can't get mem/core clock | can't get temperature
text: nvml

[sign:temperature] none sign
text: temp | temperature & gpu* & !shutdown | slowdown | max | target | limit | threshold | cpu | memory
)catalogue"
