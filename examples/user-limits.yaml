# yaml-language-server: $schema=../docs/queues.schema.json
#
# A queue for each user, with limits on users and on groups from LDAP.
partitions:
  - name: default
    usergroupresolver:
      type: ldap
    placementrules:
      - name: reject
        filter:
          groups: [suspended]
      # root.users.<user>
      - name: user
        create: true
        parent:
          name: fixed
          value: root.users
    queues:
      - name: root
        queues:
          - name: users
            parent: true
            submitacl: ' staff,students'
            limits:
              - limit: ann runs the nightly training
                users: [ann]
                maxapplications: 20
                maxresources: {vcore: 64, nvidia.com/gpu: 8}
              - limit: every other user, each alone
                users: ['*']
                maxapplications: 5
                maxresources: {vcore: 16, nvidia.com/gpu: 1}
              - limit: all students together
                groups: [students]
                maxresources: {vcore: 100, nvidia.com/gpu: 4}
