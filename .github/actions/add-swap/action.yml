name: Add swap
description: Compiling aws-sdk-ec2 takes about 9 GB of memory, more than the smallest Linux runners have.
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        if (( $(awk '/^MemTotal/ { print $2 }' /proc/meminfo) < 12 * 1024 * 1024 )); then
          sudo fallocate --length 8G /mnt/build.swap
          sudo chmod 600 /mnt/build.swap
          sudo mkswap /mnt/build.swap
          sudo swapon /mnt/build.swap
        fi
