# The driver's types that the bridge and the mock use, for a machine without the driver. Its two ports give them
# different package names. COLCON_IGNORE keeps both out of a plain build, where they would shadow the real ones.
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)

file(GLOB interfaces RELATIVE ${CMAKE_CURRENT_LIST_DIR} ${CMAKE_CURRENT_LIST_DIR}/*/*.msg
  ${CMAKE_CURRENT_LIST_DIR}/*/*.srv ${CMAKE_CURRENT_LIST_DIR}/*/*.action)
list(TRANSFORM interfaces PREPEND ${CMAKE_CURRENT_LIST_DIR}:)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces})
include(${CMAKE_CURRENT_LIST_DIR}/../../mico_interfaces/wheel_includes.cmake)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
