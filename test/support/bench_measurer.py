"""A measurer whose tasks misbehave as they are named. Worker processes import it."""

import os
import time


class Misbehaving:
    is_broken = False

    def prepare(self, case, task):
        if task == "raise":
            raise ValueError("too early")

    def measure(self, case, task):
        self.is_broken = task == "break the device"
        if task == "raise":
            raise ValueError("no good\nand more")
        if task == "exit":
            os._exit(3)
        if task == "hang":
            time.sleep(600)
        return {"us": os.getpid()}

    def verify(self):
        if self.is_broken:
            raise RuntimeError("the device is lost")
