R"catalogue(
# The video engines, through VA-API, Quick Sync, NVENC and AMF, mostly in FFmpeg's words.

[video:no-driver] setup hint probe no-gpu
text: error creating a mfx session | error initializing an mfx session | error initializing an internal mfx session
text: failed to initialise vaapi connection | no va display found | vainitialize failed | drv_video.so init failed
text: vainitialize & va_status_error*
text: no device available for decoder | driver_drv_video init failed | no nvenc capable devices found | no capable devices found
text: driver does not support the required nvenc api version | minimum required nvidia driver for nvenc
text: amfrt64.dll | libamfrt64* | libnvidia-encode* | libnvcuvid* | nvencodeapi64* & failed to open | cannot load
text: failed to load plugin & libgstnv* | libgstva* | libgstmsdk* | libgstqsv*
means: The program could not load the card's video driver, or open the card.
next: Install or update the video driver; `vainfo` shows whether VA-API works. The user needs the render group, and a
next: container needs access to the card and its video libraries.

[video:unsupported] setup hint probe no-gpu
text: no usable encoding entrypoint | no usable encoding profile | no support for codec | hardware is lacking required capabilities
text: openencodesessionex failed & unsupported device | incompatible client key
text: 10 bit encode not supported | provided device doesn't support required nvenc features | your platform doesn't support hardware accelerated
text: is unsupported & current pixel format | current resolution | current profile | current codec type | selected ratecontrol mode | low power mode
means: The card's video engine, or its driver, does not take this codec, format or mode.
next: Choose one that it takes, or install the driver's full build. `vainfo` lists them for VA-API.
)catalogue"
