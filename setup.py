"""Lists the packages, which setup.cfg cannot find in folders that install under other names."""

from setuptools import find_packages, setup

FOLDERS = {"plygym": "app"} | {
    f"plygym.{name}": name for name in ("envs", "baselines", "arena", "agents")
}

setup(
    package_dir=FOLDERS,
    packages=[
        *FOLDERS,
        *(f"{top}.{each}" for top, folder in FOLDERS.items() for each in find_packages(folder)),
    ],
)
