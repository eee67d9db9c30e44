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
  msg/ArmStatus.msg
  msg/Decision.msg
  msg/Progress.msg
  msg/StepResult.msg
  msg/TimeStep.msg
  srv/PlaceObject.srv
  DEPENDENCIES builtin_interfaces geometry_msgs sensor_msgs std_msgs
)
include(wheel_includes.cmake)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
