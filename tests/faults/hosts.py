"""Test hosts: network namespaces that reach nothing but themselves and one another."""

import subprocess


class Host:
    """Its namespaces last as long as the rig's processes. `prefix` runs a command in them."""

    def __init__(self, rig):
        script = "ip link set lo up && hostname localhost && echo up && exec sleep 900"
        holder = rig.start("unshare", "--net", "--uts", "--mount", "sh", "-c", script)
        holder.says("up")
        self.pid = holder.pid
        self.prefix = ["nsenter", f"--target={self.pid}", "--net", "--uts"]
        self._env = rig.env

    def run(self, *command):
        command = list(map(str, [*self.prefix, *command]))
        done = subprocess.run(command, env=self._env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def ip(self, *lines):
        for line in lines:
            self.run("ip", *line.split())
