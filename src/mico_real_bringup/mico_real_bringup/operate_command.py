"""Give an order to a running deploy.launch.py or calibrate.launch.py."""

import argparse

TIMEOUT = 10.0  # s


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("order", choices=("halt", "arm", "start", "park", "release"))
    parser.add_argument("--namespace", default="/mico", help="default: %(default)s; a rehearsal's is /rehearsal")


def execute(arguments: argparse.Namespace) -> int:
    from mico_nodes.network import stay_on_localhost

    stay_on_localhost()  # importing rclpy loads the middleware
    import rclpy
    from std_srvs.srv import Trigger

    from mico_env.settings import InputError
    from mico_nodes.session import checked_namespace

    namespace = checked_namespace(arguments.namespace)
    rclpy.init(args=[])
    try:
        node = rclpy.create_node("operate", namespace=namespace)
        client = node.create_client(Trigger, arguments.order)
        if client.wait_for_service(TIMEOUT):
            reply = client.call_async(Trigger.Request())
            rclpy.spin_until_future_complete(node, reply, timeout_sec=TIMEOUT)
            if reply.done():
                if not reply.result().success:
                    raise InputError(reply.result().message)
                print(reply.result().message)
                return 0
        raise InputError(f"nothing answers {node.resolve_service_name(arguments.order)}: is the launch running?")
    finally:
        rclpy.try_shutdown()
