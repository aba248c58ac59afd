# The settings that make a test run on the CUDA double, or on lavapipe.
set(cuda_double_settings LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/doubles/cuda OFFHAND_DEVICE=cuda)

find_file(LAVAPIPE NAMES lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json lvp_icd.json PATHS /usr/share/vulkan/icd.d)
find_file(VALIDATION_LAYERS VkLayer_khronos_validation.json PATHS /usr/share/vulkan/explicit_layer.d)
cmake_dependent_option(OFFHAND_LAVAPIPE_TESTS "Test Vulkan on lavapipe" ON "OFFHAND_VULKAN;LAVAPIPE;VALIDATION_LAYERS" OFF)
add_feature_info(lavapipe-tests OFFHAND_LAVAPIPE_TESTS "need mesa-vulkan-drivers and vulkan-validationlayers")
set(lavapipe_settings OFFHAND_DEVICE=vulkan VK_ICD_FILENAMES=${LAVAPIPE} VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
                      VK_LAYER_SETTINGS_PATH=${PROJECT_SOURCE_DIR}/tests/doubles/vulkan/vk_layer_settings.txt
                      MESA_SHADER_CACHE_DIR=${PROJECT_BINARY_DIR}/mesa-cache)
