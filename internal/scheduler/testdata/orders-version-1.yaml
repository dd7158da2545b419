binaryData:
  orders.json.gz: H4sIAAAAAAAA/7zRwUrEQAzG8Xf5zrOSesxzeFI8pJ0Ige2kppmVKvvusrp6Loh7/8/w48vTB04aIxiznxQFTWZdF5kUjKov0o+JAlmWo02S5u2aVhSkgxHueTeiYNzA8Ey/9HW2ZmuGpAc4o2tB2nz59Z6IDjQcaHggYiIe6BEF/tY0wGg+et1wLr+yRfq6l/bV1n/VhHlY2vteUoh9k64vN/Bwg7Veu3b9uc/010XOz58BAAD//8nEIMUqAgAA
data:
  version: "1"
metadata: {}
