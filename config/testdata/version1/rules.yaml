web: {priority: 200, port: "80,443", source: any}
