"""What `words.say` gives in Chinese. A noun that is counted comes with its measure word."""

CHINESE = {
    "record": "条记录",
    "turn": "轮",
    "request": "个请求",
    "unpriced request": "个未计价的请求",
    "tool call": "次工具调用",
    "failure": "次失败",
    "input token": "个输入词元",
    "output token": "个输出词元",
    "value": "个值",
    "at least {}": "至少 {}",
    ", about {}": "，约 {}",
    "No records": "没有记录",
    '{} with "{}"': "{}含有“{}”",
    " to {}": " 至 {}",
    "the log's own total: {}": "日志自身的合计：{}",
    "the log's sums over the run": "日志中整次运行的合计",
    "the log's sums over a part of the run": "日志中部分运行的合计",
    "the agent's own estimates for the run": "智能体自己对整次运行的估计",
    "tokens are {}": "词元数为{}",
    "Tokens are {}.": "词元数为{}。",
    "{} in {}": "{}（{}）",
    ", ": "，",
    "session": "个会话",
    "requests not recorded": "请求数未记录",
    "tool calls not recorded": "工具调用数未记录",
    "tool failures not recorded": "工具失败数未记录",
    ". Other branches, not counted here: {}.": "。未计入的其他分支：{}。",
    "price unknown": "价格未知",
    " without {}": "，不含 {}",
    "the live branch": "当前分支",
    "all branches": "全部分支",
    "all agents": "全部智能体",
    "agent {}": "智能体 {}",
    "branch {}": "分支 {}",
    "from {} to {}": "{} 至 {}",
    "records {:.0f} to {:.0f}": "第 {:.0f} 至 {:.0f} 条记录",
    "kinds {}": "类型：{}",
    "actions {}": "操作：{}",
    "none": "无",
    'matching "{}"': "匹配“{}”",
    'containing "{}"': "含有“{}”",
    "failures only": "只看失败",
    "{:,} chosen keys": "选定 {:,} 项",
    "Annotations": "标注",
    "the whole session": "整个会话",
    "a record that is gone": "已不存在的记录",
    "{}, first {}": "{}，起于{}",
    "Session {}": "会话 {}",
    "It leaves out the log's text, which {} keeps.": "此处不含日志文本，{} 会保留文本。",
    "In the loaded part: ": "已加载的部分：",
    "the last {} of {:,} records": "最后 {} 条记录，共 {:,} 条",
    " in the loaded pages; earlier history is not loaded": "（仅限已加载的部分，更早的历史尚未加载）",
    " Problems: {:,}.": "问题：{:,} 个。",
    "Static summary ({}): {}. Times are in UTC.": "静态摘要（{}）：{}。时间为 UTC。",
    "Worst findings": "最重要的发现",
    "A tool": "某个工具",
    " ({:,} times)": "（{:,} 次）",
    "A request": "一次请求",
    " and {}": " 及 {}",
    "other call": "次其他调用",
    "time": "次",
    "later prompt": "个后续提示词",
    "attempt": "次尝试",
    "token": "个词元",
    "{} failed {}": "{} 失败了 {}",
    "One job failed {} in several commands: {}": "同一件事换了几种命令，失败了 {}：{}",
    "The same error came {}: {}": "同一错误出现了 {}：{}",
    "took {} to begin on a prompt": "用了 {} 才回应提示",
    "Time the hooks that run on each prompt. If they are quick, the provider was slow.": (
        "测一下每条提示触发的钩子的耗时。若钩子很快，则是服务商响应缓慢。"
    ),
    "Ask the sub-agent for a short report, with the details in a file.": "让子智能体简短汇报，细节写入文件。",
    "Have the agent wait longer in each call, or until the job ends.": (
        "让智能体每次多等一会儿，或等到任务结束。"
    ),
    "A fix did not work{}: {}": "修复没有奏效{}：{}",
    "Every sub-tool call failed: {}": "子工具调用全部失败：{}",
    "{} was called {}": "{} 被调用了 {}",
    "after {} idle": "空闲了 {}",
    "The cache lost {:,} tokens {}": "缓存丢失 {:,} 个词元：{}",
    "after idle gaps": "空闲过久",
    "after the tools or the system prompt changed": "工具或系统提示词有变",
    "after the model changed": "更换了模型",
    "after the session was resumed": "恢复了会话",
    "after the harness trimmed the history": "历史被裁剪",
    "after the thinking setting changed": "思考设置有变",
    "as a skill began or ended": "技能开始或结束",
    "after the working mode changed": "工作模式改变",
    "probably as a request reached another server": "请求可能被分到了另一台服务器",
    "after many calls at once": "一次发出的调用过多",
    "as a new turn dropped earlier reasoning": "新一轮丢弃了之前的推理",
    "for no known reason": "原因不明",
    ", which stayed in {}": "，留在 {}中",
    "{} returned about {:,} tokens": "{} 返回约 {:,} 个词元",
    ": the first with {}": "，首次为 {}",
    "{} to call the model failed": "调用模型的 {}失败",
    "{} never finished": "{} 未完成",
    "{} was read {}": "{} 被读取了 {}",
    "A tool does not work: {} failed": "工具不可用：{} 失败",
    "Tests failed behind a pipe{}: {}": "管道掩盖了测试失败{}：{}",
    "A turn": "一轮",
    "{} ended on failing tests: {}": "{}结束时测试仍失败：{}",
    "{} were undone": "{} 均被撤销",
    "{} was undone": "{} 被撤销",
    "A correction had to be repeated{}: {}": "同一纠正被重复提出{}：{}",
    "some time": "一段时间",
    "timed out after {}": "在 {} 后超时",
    "timed out, and took {} in all": "均超时，共耗时 {}",
    "took {}, against a usual {}": "耗时 {}，通常为 {}",
    "took {} to write {}": "耗时 {}，写出 {}",
    "took {}": "耗时 {}",
    " That would save {}.": "可节省 {}。",
    " and ": " 和 ",
    "at least ": "至少 ",
    "{} at stake": "涉及 {}",
    "the rest of its evidence is left out": "其余证据未包含在内",
    "Fix the first error, and tell the agent to change course after two failures.": (
        "先解决第一个错误，并要求智能体连续失败两次后换个办法。"
    ),
    "Tell the agent to reuse the result, or to wait until there is news.": (
        "让智能体复用已有结果，或改用有新情况才返回的命令。"
    ),
    "Fix the first error, and make the script fail when its commands do.": (
        "先解决第一个错误，并让脚本在命令失败时一同失败。"
    ),
    "Check the provider's status and your rate limit, or set a fallback model.": (
        "检查服务商状态和速率限制，或设置备用模型。"
    ),
    "Check whether its work was done, and give it a timeout.": "确认其工作是否完成，并为它设置超时。",
    "Find what it waited for, then narrow it or run it in the background.": (
        "查明它在等什么，再缩小范围或放到后台运行。"
    ),
    "Make it non-interactive, narrow it, or run it in the background.": (
        "改为非交互式，缩小范围，或放到后台运行。"
    ),
    "The provider was slow. Set a shorter request timeout, or a fallback model.": (
        "服务商响应缓慢。可缩短请求超时，或设置备用模型。"
    ),
    "Filter the output, or write it to a file and search that.": "过滤输出，或写入文件后再搜索。",
    "Have the agent search first and read a range of lines, or split the file.": (
        "让智能体先搜索再按行读取，或拆分文件。"
    ),
    "Have the agent read it once and keep notes, or split the file.": (
        "让智能体读一次并记下要点，或拆分文件。"
    ),
    "Repair or remove the tool, so that the agent stops working around it.": (
        "修复或移除该工具，免得智能体反复绕行。"
    ),
    "Use set -o pipefail and keep the whole output in a file, so that failures show.": (
        "让管道传递退出码，并把完整输出存入文件，使失败可见。"
    ),
    "Run them before you merge. A hook can keep a turn from ending until they pass.": (
        "合并前先运行测试。可用钩子确保测试通过后才结束本轮。"
    ),
    "Agree on the approach before the agent edits, for example with a plan.": (
        "动手修改前先商定方案，例如先做计划。"
    ),
    "Put the rule into the agent's instructions, so that nobody has to say it again.": (
        "把这条规则写入智能体的指令，就不必再说一遍。"
    ),
    "Give the agent a check that shows the fault, so that it can test its fix.": (
        "给智能体一个能复现问题的检查，让它自行验证修复。"
    ),
    "Compact before a break, or start afresh. A 5-minute cache can get an hour.": (
        "离开前先压缩，或另开会话。5 分钟的缓存可延长到 1 小时。"
    ),
    "Load tools at the start, not by a tool search, and keep one system prompt.": (
        "在会话开始时加载工具，不要靠工具搜索，并保持系统提示词不变。"
    ),
    "Change models after a compaction, or give the other model a sub-agent.": (
        "压缩之后再换模型，或把另一个模型交给子智能体。"
    ),
    "Keep the agent running, or compact before you leave it.": "保持智能体运行，或在退出前先压缩。",
    "Compact or start afresh before the context fills up.": "在上下文占满之前压缩，或另开会话。",
    "Keep one thinking setting. Slash commands and plans may change it.": (
        "保持同一思考设置。斜杠命令或已批准的计划可能自带设置。"
    ),
    "Load skills while the context is small, or run them in a sub-agent.": (
        "趁上下文较小时加载技能，或交给子智能体运行。"
    ),
    "Tell the agent to make fewer than seven calls at once.": "让智能体一次发出的调用少于七个。",
    "Put the command that works, or what it needs, into the agent's instructions.": (
        "把可用的命令或其前提写进智能体的指令。"
    ),
    "Remove the cause of the error, or warn of it in the agent's instructions.": (
        "消除该错误的起因，或在智能体的指令中加以提醒。"
    ),
    "Change modes while the context is small, or after a compaction.": "趁上下文较小时或压缩之后再切换模式。",
    "Send a stable cache key, and avoid gateways that spread a session over servers.": (
        "发送固定的缓存键，并避开把同一会话分到多台服务器的网关。"
    ),
    "Compact after a long turn, before you send the next prompt.": (
        "在较长的一轮之后先压缩，再发送下一条提示。"
    ),
    "Look for a hook or proxy that changes the prompt. Some caches miss at random.": (
        "检查是否有钩子或代理改动了提示词。有些缓存会随机未命中。"
    ),
    "Input, model and tool work over time": "输入、模型和工具随时间的活动",
    "Redaction was off, so it may hold secrets.": "脱敏已关闭，可能含有机密。",
    "Masked {}; free text may still be sensitive.": "已遮盖 {}；自由文本仍可能含有敏感信息。",
    "With JavaScript on, this file shows every record. It uses no network.": (
        "启用 JavaScript 后，此文件会显示全部记录。它不使用网络。"
    ),
    "(Left out: this input ends with the text of another record.)": (
        "（已略去：此输入以另一条记录的文本结尾。）"
    ),
    "Input": "输入",
    "Model": "模型",
    "Tools": "工具",
    "system": "系统",
    "user": "用户",
    "context": "上下文",
    "input": "输入",
    "thinking": "思考",
    "assistant": "助手",
    "tool": "工具",
    "mcp": "MCP",
    "subtool": "子工具",
    "compaction": "压缩",
    "shell": "命令",
    "read": "读取",
    "edit": "编辑",
    "search": "搜索",
    "web": "网页",
    "agent": "子智能体",
    "plan": "计划",
    "ask": "提问",
    "wait": "等待",
    "finish": "结束",
    "other": "其他",
    "error": "失败",
    "cancelled": "已取消",
    "unfinished": "未完成",
    "abandoned": "已放弃",
    "in {}": "于 {}",
    "waited {} for approval": "等待批准 {}",
    "new": "新建",
    "deleted": "已删除",
    "and {count} more": "另有 {count} 个",
    "exit {number}": "退出码 {number}",
    "{count} failed": "{count} 个失败",
    "{count} passed": "{count} 个通过",
    "tests failed": "测试失败",
    "tests passed": "测试通过",
    "{count} match{es}": "{count} 处匹配",
    "{count} file{s}": "{count} 个文件",
    "{count} result{s}": "{count} 个结果",
    "{count} item{s}": "{count} 项",
    "{number} of {of} done": "已完成 {number}/{of}",
    "pending": "待办",
    "in progress": "进行中",
    "completed": "已完成",
    "approved": "已批准",
    "rejected": "已拒绝",
    "interrupted": "已中断",
    "skipped": "已跳过",
    "in the background": "在后台运行",
    "no output": "无输出",
    "problem": "个问题",
    "Report": "报告",
    "Contents": "目录",
    "View {}": "视图 {}",
    "Opens in": "打开位置",
    "Click to open in view {}": "点击后在视图 {} 中打开",
    "Copy link": "复制链接",
    "Copied": "已复制",
    "Comparison": "对比",
    "Figure": "图",
    "The {} costliest sessions.": "费用最高的 {} 个会话。",
    "Reading the logs met {}.": "读取日志时遇到 {}。",
    "The first {} sessions.": "前 {} 个会话。",
    "No rows.": "没有行。",
    "The first {:,} of {:,} rows.": "前 {:,} 行，共 {:,} 行。",
    "With JavaScript on, a chart is drawn here.": "启用 JavaScript 后，此处会绘制图表。",
    "Nothing in a picture is masked.": "图片中的内容未被遮盖。",
    "Sessions": "会话",
    "Session": "会话",
    "Title": "标题",
    "Task": "任务",
    "Score": "得分",
    "Passed": "通过",
    "Mean score": "平均得分",
    "{:,} of {:,}": "{:,} / {:,}",
    "The first {} sessions; all are in .sessions.": "前 {} 个会话；全部会话见 .sessions。",
    "Format": "格式",
    "Start (UTC)": "开始（UTC）",
    "Requests": "请求",
    "Input tokens": "输入词元",
    "Output tokens": "输出词元",
    "Tool calls": "工具调用",
    "Cost": "费用",
    "Estimated cost": "估算费用",
    "The {} costliest sessions; all are in .sessions.": "费用最高的 {} 个会话；全部会话见 .sessions。",
    "The filters leave {:,} of {:,} sessions.": "筛选后剩 {:,} 个会话，共 {:,} 个。",
    "No session was found. Pass tl.scan() the folder that holds your logs.": (
        "未找到会话。请向 tl.scan() 传入存放日志的文件夹。"
    ),
    "The cost leaves out {} with no price or no usage.": "费用不含没有价格或用量的 {}。",
    "≥ marks a lower bound: some logs lack final output counts.": ("≥ 表示下限：部分日志缺少最终输出计数。"),
    "{}: see .problems.": "{}：见 .problems。",
}
