apiVersion: v1
kind: ConfigMap
metadata: {namespace: default, name: allot-store-runs}
data: {version: "1"}
binaryData:
  runs.json.gz: H4sIAAAAAAACAz2MPQqAMAxG75K5SKvgIHgJV+kQpGiHtpg2Iop3N3VwfO/7mW/Y2bGDASil0iAoII4ZhtnYR93A2ZGELD5iqL1C6KOgD7h+nGjZhLO/Kh5LIjcaEQHPiWPxddX1Wv/PvVam1faxL2R4I9x+AAAA
