- binaryData:
    about.json.gz: H4sIAAAAAAAA/6pWKi/KLEktUrJSyjYqKs5NKkg3yzEyMi1LzlHSUSrJT0msVLJSMjIwMtc1MNI1MFTSUSrNK8nMQREMMTSyMjCwMjCIUqoFBAAA//+8CLugUQAAAA==
    decayed.json.gz: H4sIAAAAAAAA/4quVgosTS1NVbJSKsrPL9FLVNJRCi1OLVKyUlLSUQpLzAFJGeiZ6igFZyQWgdg6SiGZuRCGR2JOmk9mWqqSlbGZAQLUxgICAAD//+fzRedWAAAA
    evictions.json.gz: H4sIAAAAAAAA/xzLMQoCMRCF4bu8OgvjWghzCgsrxWJIphg02cEdbZbcXRJ4zYPvfxwIqwrGSutlodNyphsRz92R4FsBH2hSdXfJQyLNC8bPclhFgri/LUvY1gboCVm+u47yZa2Acf2oVg8t6P35DwAA//9oYDa9dgAAAA==
    today.gz: H4sIAAAAAAAA/2JjK8rPL9FLZE7My2NgyitmT0lNSyzNKWEtS84vSmVgZGJmYRRpeLDu+wJGBkAAAAD//2G2yu8sAAAA
  data:
    version: "1"
  metadata:
    creationTimestamp: "2026-12-31T21:42:46Z"
    labels:
      app.kubernetes.io/name: allot
    name: allot-store-usage
    namespace: default
    resourceVersion: "7"
    uid: 00000000-0000-4000-8000-000000000007
- binaryData:
    2027-01-30.gz: H4sIAAAAAAAA/2JjK8rPL9FLZE7My2NgyitmT0lNSyzNKWEtS84vSmVgZGJmYRRpOHD33UEmBkAAAAD//4nDPRksAAAA
    2027-01-31.gz: H4sIAAAAAAAA/2JjK8rPL9FLZE7My2NgyitmT0lNSyzNKWEtS84vSmVgZGJmYRRpOHD33UEmBkAAAAD//4nDPRksAAAA
  data:
    version: "1"
  metadata:
    creationTimestamp: "2026-12-31T21:42:46Z"
    labels:
      app.kubernetes.io/name: allot
    name: allot-store-usage-11
    namespace: default
    resourceVersion: "5"
    uid: 00000000-0000-4000-8000-000000000005
- binaryData:
    2027-01.gz: H4sIAAAAAAAA/2JjK8rPL9FLZE7My2NgyitmT0lNSyzNKWEtS84vSmVgZGJmYRRpaNh9t5mVARAAAP//LtPW3iwAAAA=
  data:
    version: "1"
  metadata:
    creationTimestamp: "2026-12-31T21:42:46Z"
    labels:
      app.kubernetes.io/name: allot
    name: allot-store-usage-19
    namespace: default
    resourceVersion: "6"
    uid: 00000000-0000-4000-8000-000000000006
