apiVersion: v1
kind: ConfigMap
metadata: {namespace: default, name: allot-store-config}
data: {version: "1"}
binaryData:
  about.json.gz: H4sIAAAAAAACA02OwW7DIBBE/2XPcbQYsKn/IafmlKqHzbKkKMZuA1SNrPx7SU+V5jKjp5nZgNclxMuBPmECmue1wA6ucm/uq0qVvL9TmluWpZS4XDJMG8i3LGWf6Oe13IRSy8DCYwfzSl58cz32Q4eqw/6IekIzoT21jpuEmp/ABvwhfM01NfjMwiONYxBDpifi0QUt1lmLL+i1M54MCYlj4zQ6dMSe1RDQq8EOrFpxiUn+z+oj4vSn0/PXWXL0DXiDGn2n4P3xC9mI7RX4AAAA
  queues.yaml.gz: H4sIAAAAAAACAytILCrJLMnMzyu2UoiuLixNLU0Fs/ISc1OtFBJ1FIpLk3IzSxKTc6wU1LXUa2NrY7kA0rwhFzQAAAA=
