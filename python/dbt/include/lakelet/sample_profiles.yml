default:
  target: dev
  outputs:
    dev:
      type: lakelet
      path: dev.lake
      threads: 4
