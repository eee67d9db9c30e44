cmake_minimum_required(VERSION 3.20)
project(mico_interfaces)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  action/JointStep.action
  action/MoveTo.action
  msg/Decision.msg
  msg/Progress.msg
  msg/StepResult.msg
  msg/TimeStep.msg
  srv/PlaceObject.srv
  DEPENDENCIES builtin_interfaces geometry_msgs sensor_msgs std_msgs
)

# ROS from PyPI exports include folders that existed only where its wheels were built.
get_directory_property(imported_targets IMPORTED_TARGETS)
foreach(target IN LISTS imported_targets)
  get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
  if(folders)
    list(FILTER folders EXCLUDE REGEX "^/opt/python")
    set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${folders}")
  endif()
endforeach()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
