R"catalogue(
# What is made of a line that has only the general marks of marks.inc.

$look-further: Read it and the lines above it, and run `offhand doctor`. If it is a program's line, the kernel's log may say
$look-further: more: `sudo dmesg | offhand explain -`.

vendor: nvidia

[app:cuda-error] undetermined follow-on quoted hip
name: cudaruntimeerror | cudadrivererror | cudaapierror & !no error | class | import
means: A $api error whose text this catalogue does not list.
next: Run again with $blocking to find the call, and run `offhand doctor`.

vendor: any

[app:unrecognised] undetermined follow-on quoted
text: ^ur error | in cuda queue | in hip queue | ur backend failed | failed to build blas | failed to build tlas
text: sched_error | ctxsw_timeout | errored | killed & nouveau 0000
means: This line speaks of a GPU and a failure, in words that the catalogue does not know.
next: $look-further

$inferred: This is inferred from the line's wording, which the catalogue does not know.

[inferred:memory] memory hint quoted
means: An allocation seems to have failed. $inferred
next: $smaller

[inferred:program] program hint quoted
means: The program seems to have used a bad address, or arrays that do not go together. $inferred
next: Check the indices, types and devices of that call's arrays. $sanitize

[inferred:setup] setup hint quoted
means: Something that is needed seems to be missing, unsupported or of the wrong version. $inferred
next: Check that what the line names is installed, and suits the card and the driver. Then run `offhand doctor`.

[sign:driver-module] none sign
text: $gpu-modules

# The kernel goes on after these, though each has a call trace.
[sign:kernel-warning] none sign
text: cut here | warning cpu | invoked oom-killer | page allocation failure | ubsan | possible circular locking | sleeping function called
text: warning & cpu & $gpu-modules
text: __warn | warn_slowpath* | report_bug | warn_alloc | oom_kill_process | __ubsan* | __might_resched
text: 0f 0b & code

[sign:kernel-crash] none sign
text: oops | kernel null pointer dereference | unable to handle | kernel bug at | general protection fault | kernel panic
text: blocked for more than | soft lockup | hard lockup | detected stall* | kfence | kasan | __die* | page_fault_oops | do_trap

[sign:trace-part] none sign
text: call trace | end trace | rip 0010 | rip 0033 | modules linked in | entry_syscall* | ret_from_fork* | r13 | cr2

[driver:call-trace] undetermined follow-on quoted no-gpu
means: The kernel crashed or hung inside the GPU's driver.
next: The lines above the call trace say which. Reboot, and try $newer-driver.

[app:warning] none harmless quoted no-gpu
means: This warning speaks of a GPU, in words that the catalogue does not know. The program went on.

# These count only in a program that uses a GPU, and not after a failure of the host.

[app:crashed] undetermined follow-on quoted no-gpu
means: A program that can use a GPU crashed, and its log does not say why.
next: Run it under a debugger, or on the CPU, to see whether the GPU has a part in it. $xids

[app:gave-up] undetermined follow-on quoted no-gpu
means: A program that can use a GPU failed, in words that the catalogue does not know.
next: Run it on the CPU, to see whether the GPU has a part in it. $xids

[app:traceback] undetermined follow-on quoted no-gpu
text: traceback most recent call last
text: ^file & line & py
text: py line & file & in
means: A program that can use a GPU raised an exception, and the log ends before it says which.
next: Explain the whole log.

[host:failure] none harmless quoted no-gpu
text: $host-error & !warn* | *warning | raise | except
text: unknown model architecture | invalid magic | wrong number of tensors | failed to open gguf | address already in use
text: no space left on device | requires more system memory | defaultcpuallocator | dataloader worker
text: shapes cannot be multiplied | size mismatch for | must match the size of tensor | in loading state_dict | pytorchstreamreader
text: oserror & errno 22 | errno 28 | errno 98 | huggingface*
text: is invalid for input of size | sizes of tensors must match | does not require grad | error loading model hyperparameters
text: error loading model & missing tensor | wrong shape | vocabulary | no such file | not within the file bounds
text: error loading model & unknown pre-tokenizer | failed to load model from | key not found | invalid model | unexpectedly reached end
means: The program failed here, but nothing in the line points at a GPU.
)catalogue"
