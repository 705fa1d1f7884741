"""Prints `TIME UUID WATTS JOULES` for each GPU that the arguments name, twice a second.

The static agent cannot load NVML, and nvidia-smi does not show the energy counter.
JOULES is 0 for a GPU without one.
"""

import ctypes
import sys
import time

INTERVAL_SECONDS = 0.5


def call(function: str, *arguments: object) -> None:
    code = getattr(nvml, function)(*arguments)
    if code != 0:
        sys.exit(f"{function} gave the error {code}")


def find_gpu(device: str) -> ctypes.c_void_p:
    gpu = ctypes.c_void_p()
    if device.isdigit():
        call("nvmlDeviceGetHandleByIndex_v2", int(device), ctypes.byref(gpu))
    else:
        call("nvmlDeviceGetHandleByUUID", device.encode(), ctypes.byref(gpu))
    return gpu


def describe(gpu: ctypes.c_void_p) -> str:
    uuid = ctypes.create_string_buffer(96)
    milliwatts = ctypes.c_uint()
    millijoules = ctypes.c_ulonglong()
    call("nvmlDeviceGetUUID", gpu, uuid, len(uuid))
    call("nvmlDeviceGetPowerUsage", gpu, ctypes.byref(milliwatts))
    nvml.nvmlDeviceGetTotalEnergyConsumption(gpu, ctypes.byref(millijoules))
    return f"{time.time()} {uuid.value.decode()} {milliwatts.value / 1000} {millijoules.value / 1000}"


nvml = ctypes.CDLL("libnvidia-ml.so.1")
call("nvmlInit_v2")
gpus = [find_gpu(device) for device in sys.argv[1:]]
while True:
    print(" ".join(describe(gpu) for gpu in gpus), flush=True)
    time.sleep(INTERVAL_SECONDS)
